from copy import copy
from typing import Any

from django.utils import timezone
from django_filters import rest_framework as filters
from rest_framework import mixins, serializers, viewsets

from assets.access import Role
from assets.models import ConditionSummary, Element, Portfolio, Structure
from assets.numbers import NumberField, parse_latitude, parse_longitude, parse_quantity
from assets.portfolios import only_portfolio
from assets.rest import FixedParentSerializer, IdFilter, Parent, ScopedViewSet


class PortfolioSerializer(serializers.ModelSerializer[Portfolio]):
    class Meta:
        model = Portfolio
        fields = ["id", "name", "is_demo"]


class PortfolioViewSet(ScopedViewSet, viewsets.ReadOnlyModelViewSet[Portfolio]):
    queryset = Portfolio.objects.all()
    serializer_class = PortfolioSerializer


class SummarySerializer(serializers.ModelSerializer[ConditionSummary]):
    class Meta:
        model = ConditionSummary
        fields = ["status", "surveyed_on", "findings", "max_width_mm", "description"]


class StructureSerializer(FixedParentSerializer):
    parent_field = "portfolio"
    portfolio = Parent(Portfolio, required=False, help_text="Needed only by someone with several.")
    latitude = NumberField(parse_latitude, min_value=-90, max_value=90, required=False, allow_null=True)
    longitude = NumberField(parse_longitude, min_value=-180, max_value=180, required=False, allow_null=True)
    summary = SummarySerializer(read_only=True, allow_null=True)

    class Meta:
        model = Structure
        fields = ["id", "portfolio", "reference", "name", "kind", "latitude", "longitude", "summary"]
        validators: list[Any] = []  # `Structure.clean` checks the reference, and names its owner.

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if self.instance is None and "portfolio" not in attrs:
            attrs["portfolio"] = only_portfolio(self.context["request"].user)
        changed = copy(self.instance) or Structure()
        for name, value in super().validate(attrs).items():
            setattr(changed, name, value)
        changed.clean()
        return attrs


class StructureFilter(filters.FilterSet):
    reference = filters.CharFilter(lookup_expr="iexact")
    portfolio = IdFilter()


class StructureViewSet(ScopedViewSet, viewsets.ModelViewSet[Structure]):
    queryset = Structure.objects.select_related("summary")
    serializer_class = StructureSerializer
    filterset_class = StructureFilter
    role_to_delete = Role.ENGINEER

    def perform_destroy(self, instance: Structure) -> None:
        Structure.objects.filter(pk=instance.pk).change(archived_at=timezone.now())


class ElementSerializer(FixedParentSerializer):
    parent_field = "structure"
    structure = Parent(Structure)
    quantity = NumberField(parse_quantity, min_value=0, required=False, allow_null=True)

    class Meta:
        model = Element
        fields = ["id", "structure", "name", "material", "quantity", "unit"]


class ElementFilter(filters.FilterSet):
    structure = IdFilter()


class ElementViewSet(
    ScopedViewSet, mixins.CreateModelMixin, mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet[Element]
):
    queryset = Element.objects.all()
    serializer_class = ElementSerializer
    filterset_class = ElementFilter
