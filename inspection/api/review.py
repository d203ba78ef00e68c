from functools import partial
from typing import Any

from django.shortcuts import get_object_or_404
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from assets.access import Role
from assets.models import Element
from assets.numbers import NumberField
from assets.rest import MAX_ID, FixedParentSerializer, IdFilter, Parent, ScopedViewSet, ShortList
from assets.units import parse_length
from inspection.analysing import analyse_again
from inspection.models import Edit, Finding, Observation, Photo, Survey, Verdict
from inspection.models.findings import GEOMETRY, KINDS
from inspection.review import edits, observations, recording

MAX_FINDINGS, MAX_POINTS = 1000, 2000


class SeenSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(min_value=0, max_value=MAX_ID)
    version = serializers.IntegerField(required=False, help_text="With it, a change since is a 409.")


class EditSerializer(serializers.ModelSerializer[Edit]):
    findings = serializers.SerializerMethodField()

    class Meta:
        model = Edit
        fields = ["id", "text", "is_undone", "findings"]

    def get_findings(self, edit: Edit) -> list[dict[str, int]]:
        return [{"id": pk, "version": version} for pk, version in edit.findings.values_list("pk", "version")]


class NewEditSerializer(serializers.Serializer[Any]):
    # Each action's function, and the fields that it takes, in order. `finding` is the only one of `findings`.
    ACTIONS: dict[str, tuple[Any, tuple[str, ...]]] = {
        "decide": (edits.decide, ("findings", "verdict")),
        "comment": (edits.comment, ("finding", "text")),
        "reading": (edits.enter_reading, ("finding", "reading_mm")),
        "judge": (edits.judge, ("finding", "state")),
        "change_kind": (edits.change_kind, ("finding", "kind")),
        "draw": (edits.draw, ("photo", "kind", "points", "brush_px")),
        "extend": (edits.extend, ("finding", "points", "brush_px")),
        "cut": (edits.cut, ("finding", "points")),
        "split": (edits.split, ("finding", "points")),
        "merge": (edits.merge, ("findings",)),
    }

    action = serializers.ChoiceField(list(ACTIONS))
    key = serializers.UUIDField(
        required=False, help_text="With it, a request that is sent again is done once."
    )
    findings = ShortList(child=SeenSerializer(), required=False, min_length=1, max_length=MAX_FINDINGS)
    photo = Parent(Photo, required=False)
    verdict = serializers.ChoiceField(Verdict.choices, required=False)
    kind = serializers.ChoiceField(KINDS, required=False)
    text = serializers.CharField(required=False, max_length=5000)
    state = serializers.IntegerField(required=False, allow_null=True, min_value=1, max_value=3)
    reading_mm = NumberField(
        partial(parse_length, stored="mm"),
        required=False,
        allow_null=True,
        min_value=0.005,
        max_value=100_000,
    )
    points = ShortList(
        child=ShortList(child=NumberField(min_value=-1e6, max_value=1e6), min_length=2, max_length=2),
        required=False,
        min_length=2,
        max_length=MAX_POINTS,
        help_text="x, y in the upright photo's pixels.",
    )
    brush_px = NumberField(
        default=5, min_value=3, max_value=60, help_text="How far a drawn crack may lie from its points."
    )

    def edit(self, user: Any) -> Edit:
        self.is_valid(raise_exception=True)
        values = self.validated_data
        if done := recording.repeated(user, values.get("key")):
            return done
        make, names = self.ACTIONS[values["action"]]
        if "photo" not in names and "findings" in values:
            values["findings"] = self._findings(user, values["findings"])
            if len(values["findings"]) == 1:
                values["finding"] = values["findings"][0]
        if missing := [name for name in names if name not in values]:
            wanted = (
                {"findings": "Give one finding."}
                if missing[0] == "finding"
                else {missing[0]: "This field is required."}
            )
            raise serializers.ValidationError(wanted)
        photo = values["photo"] if "photo" in names else values["findings"][0].photo
        return recording.apply(photo.survey, make(*(values[name] for name in names)), user, values.get("key"))

    def _findings(self, user: Any, seen: list[dict[str, int]]) -> list[Finding]:
        versions = {each["id"]: each.get("version") for each in seen}
        rows = Finding.objects.visible_to(user, archived_too=True).select_related("defect", "photo__survey")
        found = rows.defer(*GEOMETRY).in_bulk(versions)
        findings = [found[pk] if pk in found else get_object_or_404(rows, pk=pk) for pk in versions]
        Photo.objects.get_for(user, findings[0].photo_id, Role.INSPECTOR)
        if len({finding.photo.survey_id for finding in findings}) > 1:
            raise serializers.ValidationError({"findings": "These must all be in one survey."})
        for finding in findings:
            recording.check_version(finding, versions[finding.pk])
        return findings


class EditViewSet(ScopedViewSet):
    queryset = Edit.objects.all()
    serializer_class = EditSerializer

    @extend_schema(request=NewEditSerializer, responses={201: EditSerializer})
    def create(self, request: Request) -> Response:
        """Review, correct or draw findings. Changed geometry is measured again."""
        edit = NewEditSerializer(data=request.data, context={"request": request}).edit(request.user)
        return Response(EditSerializer(edit).data, 201)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def undo(self, request: Request, pk: str) -> Response:
        """Undo one of your own edits, unless its findings have been edited since."""
        recording.undo(edit := self.get_object(), request.user)
        return Response(EditSerializer(edit).data)


class AnalyseView(APIView):
    @extend_schema(
        request=None, responses={202: inline_serializer("Queued", {"queued": serializers.IntegerField()})}
    )
    def post(self, request: Request, pk: int) -> Response:
        """Analyse the survey's photos again, keeping all that people did to its findings."""
        survey = Survey.objects.get_for(request.user, pk, Role.INSPECTOR)
        return Response({"queued": analyse_again(survey, request.user)}, 202)


class ObservationSerializer(FixedParentSerializer):
    parent_field = "survey"
    survey = Parent(Survey)
    element = Parent(Element, required=False, allow_null=True)
    photo = Parent(Photo, required=False, allow_null=True)
    made_by = serializers.StringRelatedField[Any]()
    acknowledged_by = serializers.StringRelatedField[Any]()

    class Meta:
        model = Observation
        fields = ["id", "survey", *observations.FIELDS, "version", "made_by", "made_at", "acknowledged_by"]

    def create(self, validated_data: dict[str, Any]) -> Observation:
        return self.update(Observation(), validated_data | {"version": 0})

    def update(self, instance: Observation, validated_data: dict[str, Any]) -> Observation:
        for name, value in validated_data.items():
            setattr(instance, name, value)
        return observations.save(instance, self.context["request"].user)


class ObservationFilter(filters.FilterSet):
    survey = IdFilter()
    is_critical = filters.BooleanFilter()


class ObservationViewSet(ScopedViewSet, viewsets.ModelViewSet[Observation]):
    queryset = Observation.objects.select_related("made_by", "acknowledged_by")
    serializer_class = ObservationSerializer
    filterset_class = ObservationFilter

    def perform_destroy(self, instance: Observation) -> None:
        observations.remove(instance, self.request.user)
