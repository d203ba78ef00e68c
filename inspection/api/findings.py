from typing import Any

from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from assets.rest import IdFilter, ScopedViewSet
from inspection import changes
from inspection.models import Decision, Defect, Finding, Verdict
from inspection.models.findings import GEOMETRY, KINDS


class FindingSerializer(serializers.ModelSerializer[Finding]):
    label = serializers.CharField(source="defect.label", read_only=True)  # type: ignore[assignment]
    survey = serializers.IntegerField(source="photo.survey_id", read_only=True)

    class Meta:
        model = Finding
        exclude: tuple[str, ...] = ("analysis", *GEOMETRY)


class FindingWithGeometrySerializer(FindingSerializer):
    class Meta(FindingSerializer.Meta):
        exclude = ("analysis",)


class DecisionSerializer(serializers.ModelSerializer[Decision]):
    class Meta:
        model = Decision
        fields = ["verdict"]


class FindingFilter(filters.FilterSet):
    survey = IdFilter("photo__survey")
    structure = IdFilter("photo__survey__structure")
    photo = IdFilter()
    defect = IdFilter()
    kind = filters.ChoiceFilter(choices=KINDS)
    verdict = filters.ChoiceFilter(choices=Verdict.choices)


class FindingViewSet(ScopedViewSet, viewsets.ReadOnlyModelViewSet[Finding]):
    """Lists leave out the outline and centre lines; a single finding has them."""

    queryset = Finding.objects.for_lists()
    filterset_class = FindingFilter

    def get_serializer_class(self) -> type[FindingSerializer]:
        return FindingWithGeometrySerializer if self.action == "retrieve" else FindingSerializer

    @extend_schema(request=DecisionSerializer)
    @action(["POST"], detail=True)
    def decision(self, request: Request, pk: str) -> Response:
        """Accept or reject a finding. A rejected one leaves the totals, the map and the report."""
        finding, decision = self.get_object(), DecisionSerializer(data=request.data)
        decision.is_valid(raise_exception=True)
        changes.decide(finding, decision.validated_data["verdict"], request.user)
        return Response(self.get_serializer(finding).data)


class DefectSerializer(serializers.ModelSerializer[Defect]):
    class Meta:
        model = Defect
        fields = ["id", "structure", "label", "kind", "findings"]


class DefectFilter(filters.FilterSet):
    structure = IdFilter()
    kind = filters.ChoiceFilter(choices=KINDS)


class DefectViewSet(ScopedViewSet, viewsets.ReadOnlyModelViewSet[Defect]):
    """The defects that have at least one finding that is neither rejected nor archived."""

    queryset = Defect.objects.all()
    serializer_class = DefectSerializer
    filterset_class = DefectFilter

    def get_queryset(self) -> QuerySet[Any]:
        standing = Finding.objects.standing()
        defects = super().get_queryset().filter(Exists(standing.filter(defect=OuterRef("pk"))))
        return defects.prefetch_related(Prefetch("findings", standing.only("defect")))
