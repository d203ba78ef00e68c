"""Routes about many photos at once."""

from functools import partial
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from assets.access import Role
from assets.models import Element
from assets.rest import MAX_ID, Parent, ShortList
from inspection import assigning
from inspection.api.photos import LABELS, SetScaleSerializer, scale_among_many
from inspection.api.surveys import OptionalBoolean
from inspection.models import Survey
from ml.errors import InputError

MAX_PHOTOS = 20_000


class ChoiceSerializer(serializers.Serializer[Any]):
    photos = ShortList(
        child=serializers.IntegerField(min_value=0, max_value=MAX_ID), max_length=MAX_PHOTOS, required=False
    )
    all = serializers.BooleanField(
        default=False, help_text="Every photo of the survey, in place of `photos`."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["all"] == bool(attrs.get("photos")):
            raise serializers.ValidationError({"photos": "Give either some photos or `all`."})
        return attrs | {"photos": attrs.get("photos") or None}


class AssignSerializer(ChoiceSerializer):
    element = Parent(Element, allow_null=True, required=False)
    span = serializers.CharField(max_length=50, allow_blank=True, required=False)
    face = serializers.CharField(max_length=50, allow_blank=True, required=False)
    is_overview = OptionalBoolean(required=False)
    scale = SetScaleSerializer(required=False, help_text="Any source but `two_points`.")
    confirm_scale = serializers.BooleanField(default=False, help_text="Even for photos that differ.")
    replace_measured = serializers.BooleanField(
        default=False, help_text="Even where a photo has a marker sheet, two points or a scale in its tags."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs.keys() & {*LABELS, "scale"}:
            raise InputError("Choose something to set: an element, span, face, overview or scale.")
        if attrs.get("scale", {}).get("source") == "two_points":
            raise InputError("Two points give the scale of one photo only.")
        return super().validate(attrs)


class AssignedSerializer(serializers.Serializer[Any]):
    photos = serializers.IntegerField()
    kept_scale = serializers.IntegerField(help_text="How many kept a scale that was measured in them.")


class AssignView(APIView):
    @extend_schema(request=AssignSerializer, responses=AssignedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Set what is given on many photos. One scale for photos that differ is a 400 on `confirm_scale`."""
        survey = Survey.objects.get_for(request.user, pk, Role.INSPECTOR)
        form = AssignSerializer(data=request.data, context={"request": request})
        form.is_valid(raise_exception=True)
        values, scaling = form.validated_data, None
        if "scale" in values:
            scale_for = partial(scale_among_many, values["scale"])
            scaling = assigning.Scaling(
                scale_for,
                values["confirm_scale"],
                values["replace_measured"],
                values["scale"]["source"] == "none",
            )
        labels = {name: values[name] for name in LABELS if name in values}
        assigned = assigning.assign(survey, values["photos"], labels, request.user, scaling)
        return Response(AssignedSerializer(assigned).data)


class RemoveView(APIView):
    @extend_schema(request=ChoiceSerializer, responses=AssignedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Archive many photos."""
        survey = Survey.objects.get_for(request.user, pk, Role.INSPECTOR)
        form = ChoiceSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        removed = assigning.remove(survey, form.validated_data["photos"], request.user)
        return Response(AssignedSerializer(removed).data)
