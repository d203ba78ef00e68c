from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from assets.access import Role
from assets.rest import IdFilter
from inspection.api.paging import LongViewSet
from inspection.api.ratings import FindingStateSerializer, OverrideSerializer
from inspection.models import Decision, Finding, Verdict
from inspection.models.findings import GEOMETRY, KINDS
from inspection.rating.changes import override
from inspection.rating.wording import state_of
from inspection.review import edits, recording


class FindingSerializer(serializers.ModelSerializer[Finding]):
    label = serializers.CharField(source="defect.label", read_only=True)  # type: ignore[assignment]
    survey = serializers.IntegerField(source="photo.survey_id", read_only=True)
    condition = serializers.SerializerMethodField()

    class Meta:
        model = Finding
        exclude: tuple[str, ...] = ("analysis", "archived_at", *GEOMETRY)

    @extend_schema_field(FindingStateSerializer)
    def get_condition(self, finding: Finding) -> Any:
        return self._wording.to_representation(state_of(finding))

    @cached_property
    def _wording(self) -> FindingStateSerializer:
        return FindingStateSerializer()  # Building one for each row would take longer than the query.


class FindingWithGeometrySerializer(FindingSerializer):
    overrides = serializers.SerializerMethodField()
    comments = serializers.SerializerMethodField()
    model = serializers.CharField(source="analysis.model", allow_null=True, read_only=True)

    class Meta(FindingSerializer.Meta):
        exclude = ("analysis", "archived_at")

    def get_comments(self, finding: Finding) -> list[dict[str, str]]:
        comments = finding.comments.filter(edit__is_undone=False).select_related("made_by")
        return [
            {"text": c.text, "made_by": str(c.made_by), "made_at": c.made_at.isoformat()} for c in comments
        ]

    @extend_schema_field(OverrideSerializer(many=True))
    def get_overrides(self, finding: Finding) -> Any:
        return OverrideSerializer(finding.overrides.select_related("made_by"), many=True).data


class DecisionSerializer(serializers.ModelSerializer[Decision]):
    version = serializers.IntegerField(required=False, help_text="With it, a change since is a 409.")

    class Meta:
        model = Decision
        fields = ["verdict", "version"]


class FindingFilter(filters.FilterSet):
    survey = IdFilter("photo__survey")
    structure = IdFilter("photo__survey__structure")
    photo = IdFilter()
    defect = IdFilter()
    kind = filters.ChoiceFilter(choices=KINDS)
    verdict = filters.ChoiceFilter(choices=Verdict.choices)
    state = filters.TypedChoiceFilter(
        "rated__state",
        method="in_state",
        choices=[(state, state) for state in range(5)],
        help_text="The condition state that counts, or 0 for findings that stand and have none.",
    )

    def in_state(self, findings: QuerySet[Finding], name: str, state: str) -> QuerySet[Finding]:
        return findings.filter(rated__isnull=False, rated__state=int(state) or None)


class FindingViewSet(LongViewSet, viewsets.ReadOnlyModelViewSet[Finding]):
    """Lists leave out the outline and centre lines; a single finding has them."""

    queryset = Finding.objects.for_lists()
    filterset_class = FindingFilter
    broad_filters = ("kind", "verdict", "state")

    def get_serializer_class(self) -> type[FindingSerializer]:
        return FindingWithGeometrySerializer if self.action == "retrieve" else FindingSerializer

    @extend_schema(request=DecisionSerializer)
    @action(["POST"], detail=True)
    def decision(self, request: Request, pk: str) -> Response:
        """Accept or reject a finding. A rejected one leaves the totals, the map and the report."""
        finding, decision = self.get_object(), DecisionSerializer(data=request.data)
        decision.is_valid(raise_exception=True)
        recording.check_version(finding, decision.validated_data.get("version"))
        recording.apply(
            finding.photo.survey, edits.decide([finding], decision.validated_data["verdict"]), request.user
        )
        return Response(self.get_serializer(self.get_object()).data)

    @extend_schema(request=OverrideSerializer)
    @action(["POST"], detail=True)
    def override(self, request: Request, pk: str) -> Response:
        """Give the finding a condition state, with a reason, or withdraw that. For engineers."""
        finding, entered = self.get_object(), OverrideSerializer(data=request.data)
        finding.require(request.user, Role.ENGINEER)
        entered.is_valid(raise_exception=True)
        override(finding, user=request.user, **entered.validated_data)
        return Response(self.get_serializer(self.get_object()).data)
