from copy import copy
from decimal import Decimal
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from assets.access import Role
from assets.api import StructureSerializer
from assets.models import Portfolio, Structure
from assets.rest import FixedParentSerializer, Parent, ScopedViewSet, filter_parameters
from inspection.models import Action, Defect, Priorities
from inspection.worklist.amounts import parse_amount
from inspection.worklist.factors import FACTORS
from inspection.worklist.forms import MAX_POINTS
from inspection.worklist.listing import ActionFilter
from inspection.worklist.ranking import points_of, priorities_of, worklist


class Amount(serializers.DecimalField):
    def __init__(self, places: int = 2, digits: int | None = 15, **options: Any) -> None:
        super().__init__(
            digits,
            places,
            coerce_to_string=False,
            min_value=Decimal(0),
            required=False,
            allow_null=True,
            **options,
        )

    def to_internal_value(self, data: Any) -> Decimal:
        return super().to_internal_value(parse_amount(data, is_sum=self.decimal_places == 2))


class ActionSerializer(FixedParentSerializer):
    parent_field = "structure"
    structure = Parent(Structure)
    defect = Parent(Defect, required=False, allow_null=True)
    quantity = Amount(4)
    rate = Amount(4)
    cost = Amount(read_only=True)

    class Meta:
        model = Action
        fields = [
            *("id", "structure", "defect", "title", "owner", "priority", "due_on", "status"),
            *("quantity", "unit", "rate", "cost", "notes"),
        ]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        changed = copy(self.instance) or Action()
        for name, value in super().validate(attrs).items():
            setattr(changed, name, value)
        changed.clean()
        return attrs


class ActionViewSet(
    ScopedViewSet, mixins.CreateModelMixin, mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet[Action]
):
    queryset = Action.objects.all()
    serializer_class = ActionSerializer
    filterset_class = ActionFilter


class ReasonSerializer(serializers.Serializer[Any]):
    factor = serializers.CharField()
    text = serializers.CharField()
    points = serializers.IntegerField()


class ItemSerializer(serializers.Serializer[Any]):
    rank = serializers.IntegerField()
    structure = StructureSerializer()
    points = serializers.IntegerField()
    reasons = ReasonSerializer(many=True)
    actions = ActionSerializer(many=True)
    cost = Amount(digits=None)
    cost_basis = serializers.ChoiceField(["actions", "some_actions", "estimate", "none"])
    running_cost = Amount(digits=None)
    within_budget = serializers.BooleanField(allow_null=True)


class WorklistView(generics.GenericAPIView[Any]):
    """Structures in the order to fix them, of the portfolio that is named or else of the largest."""

    serializer_class = ItemSerializer
    filter_backends = ()
    queryset = Structure.objects.none()  # The schema asks for one.

    @extend_schema(parameters=filter_parameters(), responses=ItemSerializer(many=True))
    def get(self, request: Request) -> Response:
        page = self.paginate_queryset(worklist(request.user, request.query_params))  # type: ignore[arg-type]
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class PrioritiesSerializer(serializers.ModelSerializer[Priorities]):
    points = serializers.DictField(
        child=serializers.IntegerField(min_value=0, max_value=MAX_POINTS), required=False
    )
    budget = Amount()

    class Meta:
        model = Priorities
        fields = ["points", "currency", "budget", "estimate_per_m2"]

    def validate_points(self, points: dict[str, int]) -> dict[str, int]:
        if points.keys() - FACTORS.keys():
            raise serializers.ValidationError(f"The factors are: {', '.join(FACTORS)}.")
        assert isinstance(self.instance, Priorities)
        return self.instance.points | points

    def to_representation(self, instance: Priorities) -> dict[str, Any]:
        return super().to_representation(instance) | {"points": points_of(instance)}


class PrioritiesView(generics.RetrieveUpdateAPIView[Priorities]):
    """The points for each of a portfolio's factors, and its budget."""

    serializer_class = PrioritiesSerializer

    def get_object(self) -> Priorities:
        role = Role.VIEWER if self.request.method == "GET" else Role.ENGINEER
        return priorities_of(Portfolio.objects.get_for(self.request.user, self.kwargs["pk"], role))
