from copy import copy
from typing import Any

import numpy as np
from django import forms
from django.db.models import ProtectedError
from django.utils import timezone
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from assets import lines, ratings
from assets.access import Role
from assets.index import select
from assets.index.selection import ORDERS
from assets.logos import store_logo
from assets.models import ConditionSummary, Element, Portfolio, Rating, Structure
from assets.models.conditions import COMPONENTS
from assets.models.elements import IN_USE
from assets.numbers import NumberField, parse_latitude, parse_longitude, parse_quantity
from assets.paging import Listing
from assets.portfolios import only_portfolio
from assets.rest import FixedParentSerializer, IdFilter, Parent, ScopedViewSet, filter_parameters


class PortfolioSerializer(serializers.ModelSerializer[Portfolio]):
    logo = serializers.FileField(
        write_only=True, required=False, allow_null=True, help_text="PNG, JPEG or WebP. Null removes it."
    )

    class Meta:
        model = Portfolio
        fields = ["id", "name", "is_demo", "units", "interval_months", "paper", "logo", "mails_growth"]

    def validate_logo(self, upload: Any) -> str:
        return store_logo(upload) if upload else ""


class PortfolioViewSet(ScopedViewSet, mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet[Portfolio]):
    queryset = Portfolio.objects.all()
    serializer_class = PortfolioSerializer
    role_to_change = Role.ADMIN


class SummarySerializer(serializers.ModelSerializer[ConditionSummary]):
    class Meta:
        model = ConditionSummary
        fields = ["status", "surveyed_on", "findings", "max_width_mm", "description", "suggested", "grown"]


class StructureSerializer(FixedParentSerializer):
    parent_field = "portfolio"
    portfolio = Parent(Portfolio, required=False, help_text="Needed only by someone with several.")
    latitude = NumberField(parse_latitude, min_value=-90, max_value=90, required=False, allow_null=True)
    longitude = NumberField(parse_longitude, min_value=-180, max_value=180, required=False, allow_null=True)
    length_m = NumberField(parse_quantity, min_value=0, required=False, allow_null=True)
    area_m2 = NumberField(parse_quantity, min_value=0, required=False, allow_null=True)
    detour_km = NumberField(parse_quantity, min_value=0, required=False, allow_null=True)
    due_on = serializers.DateField(read_only=True, allow_null=True)
    is_overdue = serializers.BooleanField(read_only=True)
    summary = SummarySerializer(read_only=True, allow_null=True)

    class Meta:
        model = Structure
        fields = [
            *(
                "id",
                "portfolio",
                "reference",
                "name",
                "kind",
                "latitude",
                "longitude",
                "material",
                "year_built",
            ),
            *(
                "length_m",
                "area_m2",
                "scour",
                "posting",
                "traffic",
                "detour_km",
                "inspected_on",
                "interval_months",
            ),
            *("condition", "lowest_rating", "due_on", "is_overdue", "summary"),
        ]
        validators: list[Any] = []  # `Structure.clean` checks the reference, and names its owner.


class WholeStructureSerializer(StructureSerializer):
    line = serializers.JSONField(
        required=False,
        allow_null=True,
        help_text="Parts, each a list of [longitude, latitude]. Sets the position.",
    )

    class Meta(StructureSerializer.Meta):
        fields = [*StructureSerializer.Meta.fields, "line"]

    def validate_line(self, parts: Any) -> lines.Parts | None:
        return None if parts is None else lines.checked(parts)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if self.instance is None and "portfolio" not in attrs:
            attrs["portfolio"] = only_portfolio(self.context["request"].user)
        before = self.instance or Structure()
        changed = copy(before)
        for name, value in super().validate(attrs).items():
            setattr(changed, name, value)
        if attrs.get("line", before.line) != before.line:
            changed.set_line(attrs["line"])
        else:
            changed.bring_line_from(before.longitude, before.latitude)
        changed.clean()
        return attrs | {name: getattr(changed, name) for name in Structure.PLACE_FIELDS}


class StructureViewSet(ScopedViewSet, viewsets.ModelViewSet[Structure]):
    queryset = Structure.objects.select_related("summary", "portfolio")
    role_to_delete = Role.ENGINEER

    def get_serializer_class(self) -> type[StructureSerializer]:
        return StructureSerializer if self.action == "list" else WholeStructureSerializer

    @extend_schema(
        parameters=[
            *filter_parameters(),
            OpenApiParameter("reference", description="The whole of it, in any letter case."),
            OpenApiParameter("sort", enum=[sign + name for name in ORDERS for sign in ("", "-")]),
        ]
    )
    def list(self, request: Request, *args: Any, **options: Any) -> Response:
        chosen = select(request.user, request.query_params).sorted(
            request.query_params.get("sort") or "reference"
        )
        if reference := forms.CharField(required=False).clean(request.query_params.get("reference")):
            named = self.get_queryset().with_reference(reference).order_by().values_list("pk", flat=True)  # type: ignore[attr-defined]
            chosen = chosen.where(np.isin(chosen.table.id[chosen.rows], [*named]))
        page = self.paginate_queryset(chosen)  # type: ignore[arg-type]
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    def perform_destroy(self, instance: Structure) -> None:
        instance.archived_at = timezone.now()
        instance.save(update_fields=["archived_at"])


class RatingSerializer(serializers.ModelSerializer[Rating]):
    structure = Parent(Structure, role=Role.ENGINEER)
    made_by = serializers.StringRelatedField[Any](help_text="Null for an imported rating.")

    class Meta:
        model = Rating
        fields = ["id", "structure", "date", "condition", *COMPONENTS, "reason", "made_by"]
        extra_kwargs = {"condition": {"required": False}, "date": {"required": True, "allow_null": False}}

    def create(self, validated_data: dict[str, Any]) -> Rating:
        ratings.record(
            rating := Rating(**validated_data, made_by=self.context["request"].user),
            [name for name in COMPONENTS if name not in validated_data],
        )
        return rating


class OfStructure(filters.FilterSet):
    structure = IdFilter()


class RatingViewSet(ScopedViewSet, mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet[Rating]):
    queryset = Rating.objects.select_related("made_by").order_by("pk")
    serializer_class = RatingSerializer
    filterset_class = OfStructure

    def paginate_queryset(self, queryset: Any) -> Any:
        if not self.request.query_params.get("structure"):
            queryset = Listing(queryset, self.queryset, _count_ratings(self.request.user))
        return super().paginate_queryset(queryset)


def _count_ratings(user: Any) -> int:
    """For someone who sees most of a national register, it is quicker to count what is hidden."""
    portfolios = Portfolio.objects.visible_to(user).values("pk")
    if 2 * Structure.objects.filter(portfolio__in=portfolios).count() <= Structure.objects.count():
        return Rating.objects.live().filter(structure__portfolio__in=portfolios).count()
    hidden = Structure.objects.exclude(portfolio__in=portfolios, archived_at=None)
    unseen = Rating.objects.filter(structure__in=hidden.values("pk")).count()
    return Rating.objects.count() - unseen


class ElementSerializer(FixedParentSerializer):
    parent_field = "structure"
    structure = Parent(Structure)
    quantity = NumberField(parse_quantity, min_value=0, required=False, allow_null=True)

    class Meta:
        model = Element
        fields = ["id", "structure", "name", "material", "quantity", "unit"]


class ElementViewSet(ScopedViewSet, viewsets.ModelViewSet[Element]):
    queryset = Element.objects.all()
    serializer_class = ElementSerializer
    filterset_class = OfStructure

    def perform_destroy(self, instance: Element) -> None:
        try:
            instance.delete()
        except ProtectedError as error:
            raise serializers.ValidationError({"detail": f"It cannot be removed: {IN_USE}"}) from error
