"""Suggested states and element quantities, as the API gives and takes them. All of it is metric."""

from math import isclose
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from assets.access import Role
from assets.models import Element, Structure
from assets.numbers import NumberField, parse_quantity
from assets.rest import Parent, ShortList
from inspection.history import Conflict
from inspection.models import Override, Survey
from inspection.rating import changes
from inspection.rating.quantities import table_of
from inspection.rating.structures import suggestion_context


class FindingStateSerializer(serializers.Serializer[Any]):
    state = serializers.IntegerField(allow_null=True, help_text="The one that counts: the worse of two.")
    best = serializers.IntegerField(allow_null=True, help_text="Lower where the error straddles a limit.")
    label = serializers.CharField()  # type: ignore[assignment]
    rule = serializers.CharField()
    source = serializers.CharField()  # type: ignore[assignment]
    reason = serializers.CharField()
    assumption = serializers.CharField()
    override = serializers.CharField(help_text="The engineer's override in force, in words.")


class OverrideSerializer(serializers.ModelSerializer[Override]):
    state = serializers.IntegerField(min_value=1, max_value=4, allow_null=True, help_text="Null withdraws.")
    reason = serializers.CharField(max_length=2000, allow_blank=True, default="")
    made_by = serializers.CharField(source="made_by.username", read_only=True)

    class Meta:
        model = Override
        fields = ["state", "reason", "made_by", "made_at"]


class EvidenceSerializer(serializers.Serializer[Any]):
    element = serializers.IntegerField(source="element.pk", allow_null=True)
    name = serializers.CharField()
    state = serializers.IntegerField(allow_null=True)
    best = serializers.IntegerField(allow_null=True)
    reason = serializers.CharField()


class AssessmentSerializer(serializers.Serializer[Any]):
    condition = serializers.CharField(help_text="good, fair, poor, or blank if the evidence supports none.")
    reason = serializers.CharField()
    rule = serializers.CharField(source="rule.note")
    elements = EvidenceSerializer(many=True)


class RowSerializer(serializers.Serializer[Any]):
    element = serializers.IntegerField(source="element.pk")
    name = serializers.CharField(source="element.name")
    unit = serializers.CharField()
    total = serializers.FloatField(allow_null=True)
    states = serializers.ListField(child=serializers.FloatField(), help_text="In states 1 to 4.")
    not_inspected = serializers.FloatField(allow_null=True)
    suggested = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    notes = serializers.ListField(child=serializers.CharField())
    version = serializers.IntegerField()


class TableSerializer(serializers.Serializer[Any]):
    health_index = serializers.FloatField(allow_null=True)
    inspected_share = serializers.FloatField(help_text="From 0 to 1: what the health index covers.")
    rows = RowSerializer(many=True)
    suggestion = AssessmentSerializer(source="assessment")


class QuantitiesSerializer(serializers.Serializer[Any]):
    element = Parent(Element)
    states = ShortList(
        child=NumberField(parse_quantity), min_length=4, max_length=4, help_text="In states 1 to 4."
    )
    not_inspected = NumberField(parse_quantity, min_value=0, required=False, help_text="Checked, if given.")
    version = serializers.IntegerField(default=0, help_text="The row's, as you last read it.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        total, rest = attrs["element"].quantity, attrs.pop("not_inspected", None)
        if (
            total
            and rest is not None
            and not isclose(added := sum(attrs["states"]) + rest, total, abs_tol=0.005)
        ):
            raise serializers.ValidationError(
                {"not_inspected": f"The row adds up to {added:g}, not {total:g}."}
            )
        return attrs


class QuantitiesView(APIView):
    @extend_schema(responses=TableSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Each element's quantity by condition state, the health index and the survey's suggested states."""
        return Response(TableSerializer(table_of(Survey.objects.get_for(request.user, pk))).data)

    @extend_schema(request=QuantitiesSerializer, responses={200: TableSerializer, 409: None})
    def post(self, request: Request, pk: int) -> Response:
        """Save one element's row. 409: someone else has saved it since the `version` that you sent."""
        survey = Survey.objects.get_for(request.user, pk, Role.INSPECTOR)
        row = QuantitiesSerializer(data=request.data, context={"request": request})
        row.is_valid(raise_exception=True)
        try:
            changes.save_quantities(survey, user=request.user, **row.validated_data)
        except Conflict as conflict:
            return Response({"detail": str(conflict), "version": conflict.version}, 409)
        return self.get(request, pk)


class SuggestionView(APIView):
    @extend_schema(responses=AssessmentSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The structure's suggested condition and its elements' states, from its last inspection on."""
        structure = Structure.objects.get_for(request.user, pk)
        return Response(AssessmentSerializer(suggestion_context(structure)["assessment"]).data)
