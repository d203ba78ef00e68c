"""Defects, their changes from survey to survey, and the pairs of photos behind those."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django.db.models import BigIntegerField, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from assets.access import Role
from assets.rest import MAX_ID, IdFilter, Parent, ShortList, once_per_page
from inspection.api.paging import LongViewSet
from inspection.models import Change, ChangeStatus, Defect, Finding, Pair, Photo, Survey
from inspection.models.findings import KINDS
from inspection.tracking import deciding
from inspection.tracking.history import History, Point, Rate

# For each amount of the API: whether cracks have it, the field that stores it, and whether it is in pixels.
_AMOUNTS = {
    f"{name}_{part}_{unit}": (name != "area", f"{stored}_{part}", unit == "px")
    for name, stored, mm in (("length", "size", "mm"), ("width", "width", "mm"), ("area", "size", "mm2"))
    for part in ("change", "error")
    for unit in ("px", mm)
}


class ChangeSerializer(serializers.ModelSerializer[Change]):
    label = serializers.CharField(source="defect.label")  # type: ignore[assignment]
    kind = serializers.CharField(source="defect.kind")
    date = serializers.DateField(source="survey.date")
    ruled_by = serializers.CharField(source="ruling.made_by", allow_null=True)

    class Meta:
        model = Change
        fields = [
            *("id", "defect", "label", "kind", "survey", "date", "since", "pair"),
            *("status", "suggested", "needs_confirming", "ruled_by", "is_kept"),
        ]

    def get_fields(self) -> dict[str, Any]:
        amounts = {name: serializers.FloatField(allow_null=True, read_only=True) for name in _AMOUNTS}
        return super().get_fields() | amounts

    def to_representation(self, change: Change) -> dict[str, Any]:
        """A page of defects holds thousands of these, which the framework's fields are too slow for."""
        defect = change.defect
        shown: dict[str, Any] = {
            "id": change.pk,
            "defect": defect.pk,
            "label": defect.label,
            "kind": defect.kind,
            "survey": change.survey_id,
            "date": change.survey.date.isoformat(),
            "since": change.since_id,
            "pair": change.pair_id,
            "status": change.status,
            "suggested": change.suggested,
            "needs_confirming": change.needs_confirming,
            "ruled_by": str(change.ruling.made_by) if change.ruling else None,
            "is_kept": change.is_kept,
        }
        for name, (of_cracks, stored, in_px) in _AMOUNTS.items():
            value = None
            if of_cracks == (defect.kind == "crack"):
                value = getattr(change, f"{stored}_px") if in_px else change.in_mm(stored)
            shown[name] = None if value is None else round(value, 3)
        return shown


class ChangeFilter(filters.FilterSet):
    survey = IdFilter()
    structure = IdFilter("survey__structure")
    defect = IdFilter()
    status = filters.ChoiceFilter(choices=ChangeStatus.choices)
    needs_confirming = filters.BooleanFilter()


class ChangeViewSet(LongViewSet, viewsets.ReadOnlyModelViewSet[Change]):
    """What each survey showed of each defect, against an earlier survey. Pixels are the earlier photo's."""

    queryset = Change.objects.select_related("defect", "survey", "ruling__made_by")
    serializer_class = ChangeSerializer
    filterset_class = ChangeFilter
    broad_filters = ("status", "needs_confirming")


class RulingSerializer(serializers.Serializer[Any]):
    changes = ShortList(
        child=serializers.IntegerField(min_value=0, max_value=MAX_ID), min_length=1, max_length=1000
    )
    status = serializers.ChoiceField(
        ChangeStatus.choices,
        required=False,
        allow_blank=True,
        help_text="Omit to confirm; blank to withdraw.",
    )


class RulingView(APIView):
    @extend_schema(request=RulingSerializer, responses=ChangeSerializer(many=True))
    def post(self, request: Request, pk: int) -> Response:
        """Confirm some of a survey's changes, or give them another status."""
        survey, said = (
            Survey.objects.get_for(request.user, pk, Role.INSPECTOR),
            RulingSerializer(data=request.data),
        )
        said.is_valid(raise_exception=True)
        ids = said.validated_data["changes"]
        deciding.rule(survey, ids, said.validated_data.get("status"), request.user)
        return Response(ChangeSerializer(ChangeViewSet.queryset.filter(pk__in=ids), many=True).data)


def _standing_findings(defects: Iterable[Defect]) -> dict[int, list[int]]:
    ids = defaultdict(list)
    members = Defect.objects.filter(Q(pk__in=[each.pk for each in defects]) | Q(merged_into__in=defects))
    findings = Finding.objects.standing().filter(defect__in=list(members.values_list("pk", flat=True)))
    for own, heir, finding in findings.values_list("defect", "defect__merged_into", "pk"):
        ids[own].append(finding)
        ids[heir].append(finding)
    return ids


def _changes_of(defects: Iterable[Defect]) -> dict[int, list[Change]]:
    changes = defaultdict(list)
    # Fetched apart, each defect and survey is built once and not for each of its changes.
    rows = (
        Change.objects.live()
        .filter(defect__in=defects)
        .prefetch_related("defect", "survey", "ruling__made_by")
    )
    for change in rows.defer("kept").order_by("survey__date", "survey"):
        changes[change.defect_id].append(change)
    return changes


class DefectSerializer(serializers.ModelSerializer[Defect]):
    findings = serializers.SerializerMethodField()
    status = serializers.SerializerMethodField(help_text="That of its latest change, if it has one.")
    changes = serializers.SerializerMethodField()

    class Meta:
        model = Defect
        fields = ["id", "structure", "label", "kind", "merged_into", "status", "findings", "changes"]

    def get_findings(self, defect: Defect) -> list[int]:
        return once_per_page(self, defect, _standing_findings)[defect.pk]

    def get_status(self, defect: Defect) -> str | None:
        changes = once_per_page(self, defect, _changes_of)[defect.pk]
        return (changes and changes[-1].status) or None

    @extend_schema_field(ChangeSerializer(many=True))
    def get_changes(self, defect: Defect) -> Any:
        changes = once_per_page(self, defect, _changes_of)[defect.pk]
        return [self._of_change.to_representation(each) for each in changes]

    @cached_property
    def _of_change(self) -> ChangeSerializer:
        return ChangeSerializer()  # Building one for each row would take longer than the query.


class DefectWithHistorySerializer(DefectSerializer):
    history = serializers.SerializerMethodField()

    class Meta(DefectSerializer.Meta):
        fields = [*DefectSerializer.Meta.fields, "history"]

    def get_history(self, defect: Defect) -> dict[str, Any]:
        def series(points: list[Point], rate: Rate | None) -> dict[str, Any]:
            return {
                "points": [
                    {"date": p.day, "value": round(p.value, 3), "error": round(p.error, 3)} for p in points
                ],
                "per_year": rate and round(rate.per_year, 3),
                "per_year_error": rate and round(rate.error, 3),
            }

        history = History(defect.current)
        return {
            "length_mm" if defect.kind == "crack" else "area_mm2": series(history.sizes, history.size_rate),
            "max_width_mm": series(history.widths, history.width_rate),
            "gauge_mm": series(history.gauges, Rate.of(history.gauges)),
            "extrapolation": history.forecast and vars(history.forecast),
        }


class DefectFilter(filters.FilterSet):
    structure = IdFilter()
    kind = filters.ChoiceFilter(choices=KINDS)
    status = filters.ChoiceFilter(choices=ChangeStatus.choices, method="last_changed")

    def last_changed(self, defects: QuerySet[Defect], name: str, status: str) -> QuerySet[Defect]:
        latest = Change.objects.live().filter(defect=OuterRef("pk")).order_by("-survey__date", "-survey")
        return defects.alias(status=Subquery(latest.values("status")[:1])).filter(status=status)


class DefectViewSet(LongViewSet, viewsets.ReadOnlyModelViewSet[Defect]):
    """The list has each defect with a finding that stands once, under its present label."""

    queryset = Defect.objects.all()
    filterset_class = DefectFilter
    broad_filters = ("kind", "status")

    def get_serializer_class(self) -> type[DefectSerializer]:
        return DefectWithHistorySerializer if self.action == "retrieve" else DefectSerializer

    def narrow(self, rows: QuerySet[Any], structure_ids: list[int] | None = None) -> QuerySet[Any]:
        findings = Finding.objects.standing()
        if structure_ids is None:
            stands = Q(Exists(findings.filter(defect=OuterRef("pk"))))
        else:  # An index answers this, without the rows that hold geometry.
            stands = Q(pk__in=findings.filter(photo__survey__structure__in=structure_ids).values("defect"))
        if self.action != "list":
            return rows.filter(stands | Q(merged_into__isnull=False))
        # Asked for a null, SQLite would take that column's index, and go through every structure's defects.
        return rows.alias(heir=Coalesce("merged_into", 0, output_field=BigIntegerField())).filter(
            stands, heir=0
        )


class LinkSerializer(serializers.Serializer[Any]):
    defect = Parent(Defect, allow_null=True, help_text="Null makes it a defect of its own.")


class LinkView(APIView):
    @extend_schema(request=LinkSerializer, responses=DefectSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Say which defect a finding is a sighting of."""
        finding = Finding.objects.get_for(request.user, pk, Role.INSPECTOR)
        said = LinkSerializer(data=request.data, context={"request": request})
        said.is_valid(raise_exception=True)
        if defect := said.validated_data["defect"]:
            deciding.link(finding, defect, request.user)
        else:
            deciding.unlink(finding, request.user)
        return Response(DefectSerializer(Finding.objects.get(pk=pk).defect.current).data)


class PairSerializer(serializers.ModelSerializer[Pair]):
    made_by = serializers.CharField(allow_null=True, read_only=True)

    class Meta:
        model = Pair
        fields = ["id", "first", "second", "stage", "reason", "made_by", "points"]


class PairingSerializer(serializers.Serializer[Any]):
    first = Parent(Photo)
    second = Parent(Photo)
    points = ShortList(
        child=ShortList(child=serializers.FloatField(), min_length=4, max_length=4),
        max_length=deciding.MAX_POINTS,
        default=list,
        help_text="None, or at least four of: x, y in the first photo and x, y in the second.",
    )


class PairFilter(filters.FilterSet):
    structure = IdFilter("first__survey__structure")
    photo = IdFilter(method="with_photo")
    stage = filters.ChoiceFilter(choices=Pair.Stage.choices)

    def with_photo(self, pairs: QuerySet[Pair], name: str, pk: int) -> QuerySet[Pair]:
        return pairs.filter(Pair.of(pk))


class PairViewSet(LongViewSet, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Pair]):
    """Deleting a pair says that its photos show different places, and they are not paired again."""

    queryset = Pair.objects.select_related("made_by").defer(*Pair.LARGE)
    serializer_class = PairSerializer
    filterset_class = PairFilter
    broad_filters = ("stage",)

    @extend_schema(request=PairingSerializer, responses={202: PairSerializer})
    def create(self, request: Request) -> Response:
        said = PairingSerializer(data=request.data, context={"request": request})
        said.is_valid(raise_exception=True)
        first, second, points = (said.validated_data[name] for name in ("first", "second", "points"))
        return Response(PairSerializer(deciding.pair_photos(first, second, points, request.user)).data, 202)

    def perform_destroy(self, instance: Pair) -> None:
        deciding.part_photos(instance, self.request.user)
