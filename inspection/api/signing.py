"""A survey's stage, signatures and history."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from assets.access import Role
from inspection import signing
from inspection.models import Event, Finding, Signature, State, Survey
from inspection.reports import sightings


class SignatureSerializer(serializers.ModelSerializer[Signature]):
    signed_by = serializers.CharField(source="signed_by.username")
    report_state = serializers.CharField(source="report.state", help_text=", ".join(State.values))
    sha256 = serializers.CharField(source="report.sha256", help_text="Of the PDF, once it is built.")

    class Meta:
        model = Signature
        fields = [
            *("revision", "reason", "name", "qualification", "remarks", "signed_by", "signed_at"),
            *("content_sha256", "report_state", "sha256"),
        ]


class SigningSerializer(serializers.Serializer[Any]):
    stage = serializers.ChoiceField(Survey.Stage.choices)
    revision = serializers.IntegerField()
    obstacles = serializers.ListField(child=serializers.CharField(), help_text="What remains before signing.")
    content_sha256 = serializers.CharField(help_text="Of all that its report says. Send it to sign.")
    signatures = SignatureSerializer(many=True)


class SignSerializer(serializers.Serializer[Any]):
    content_sha256 = serializers.CharField(help_text="As you read it before you read the report.")
    name = serializers.CharField(max_length=200, help_text="The engineer's, in full.")
    qualification = serializers.CharField(max_length=200, allow_blank=True, default="")
    remarks = serializers.CharField(max_length=5000, allow_blank=True, default="")


class ReasonSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=2000)


def _given(serializer: type[serializers.Serializer[Any]], request: Request) -> dict[str, Any]:
    given = serializer(data=request.data)
    given.is_valid(raise_exception=True)
    return given.validated_data


def _answer(survey: Survey) -> Response:
    survey.refresh_from_db()
    signatures = list(Signature.of_survey(survey))
    proof = None if survey.is_signed else signing.proof_of(survey)
    fields = {
        "stage": survey.stage,
        "revision": survey.revision,
        "obstacles": proof.obstacles if proof else [],
        "content_sha256": (proof or signatures[-1]).content_sha256,
        "signatures": signatures,
    }
    return Response(SigningSerializer(fields).data)


class SigningView(APIView):
    @extend_schema(responses=SigningSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The survey's stage, what remains before it can be signed, and its signed revisions."""
        return _answer(Survey.objects.get_for(request.user, pk))

    @extend_schema(request=SignSerializer, responses={200: SigningSerializer, 409: None})
    def post(self, request: Request, pk: int) -> Response:
        """Sign it. 409: its content is no longer that of the `content_sha256` that you sent."""
        survey = Survey.objects.get_for(request.user, pk, Role.ENGINEER)
        try:
            signing.sign(survey, request.user, **_given(SignSerializer, request))
        except signing.Outdated as error:
            return Response({"detail": str(error)}, 409)
        return _answer(survey)


class SubmitView(APIView):
    @extend_schema(request=None, responses=SigningSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Send a draft for review."""
        signing.submit(survey := Survey.objects.get_for(request.user, pk), request.user)
        return _answer(survey)


class SendBackView(APIView):
    @extend_schema(request=ReasonSerializer, responses=SigningSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Return a survey that is in review to draft."""
        survey = Survey.objects.get_for(request.user, pk, Role.INSPECTOR)
        signing.send_back(survey, request.user, **_given(ReasonSerializer, request))
        return _answer(survey)


class ReviseView(APIView):
    @extend_schema(request=ReasonSerializer, responses=SigningSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Open a signed survey as a new revision. The signed report stays as it is."""
        survey = Survey.objects.get_for(request.user, pk, Role.ENGINEER)
        signing.revise(survey, request.user, **_given(ReasonSerializer, request))
        return _answer(survey)


class EventSerializer(serializers.ModelSerializer[Event]):
    made_by = serializers.CharField(source="made_by.username", allow_null=True, help_text="Null for Soffit.")

    class Meta:
        model = Event
        fields = ["id", "made_at", "made_by", "text", "photo"]


class HistoryView(generics.ListAPIView[Event]):
    """Who changed what, latest first."""

    queryset = Event.objects.none()
    serializer_class = EventSerializer

    def get_queryset(self) -> Any:
        return Survey.objects.get_for(self.request.user, self.kwargs["pk"]).events.select_related("made_by")


class OriginSerializer(serializers.Serializer[Any]):
    finding = serializers.IntegerField(source="finding.pk")
    defect = serializers.CharField(source="finding.defect.label")
    photo = serializers.IntegerField(source="finding.photo_id")
    model = serializers.CharField(help_text="The version that found it. Blank if a person drew it.")
    found_by = serializers.CharField()
    verdict = serializers.CharField(source="finding.verdict")
    reviewed_by = serializers.CharField()
    reviewed_at = serializers.DateTimeField(allow_null=True)


class OriginsView(generics.ListAPIView[Finding]):
    """Which model version or person found each finding, and who reviewed it. Rejected ones are included."""

    queryset = Finding.objects.none()
    serializer_class = OriginSerializer

    def get_queryset(self) -> Any:
        return sightings.ever_found(Survey.objects.get_for(self.request.user, self.kwargs["pk"]))

    def paginate_queryset(self, queryset: Any) -> Any:
        page = list(super().paginate_queryset(queryset) or [])
        return sightings.trace(page, finding__in=page)
