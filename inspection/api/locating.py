from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from inspection.locating import locate

MAX_SAMPLES = 10


class SamplesSerializer(serializers.Serializer[Any]):
    file = serializers.ListField(child=serializers.FileField(allow_empty_file=True), max_length=MAX_SAMPLES)


class NearbySerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="structure.pk")
    reference = serializers.CharField(source="structure.reference")
    name = serializers.CharField(source="structure.name")
    distance_m = serializers.FloatField()
    distance = serializers.CharField(help_text="In words, in the portfolio's units.")


class LocatedSerializer(serializers.Serializer[Any]):
    positions = serializers.IntegerField(help_text="How many of the files record one.")
    date = serializers.DateField(allow_null=True, help_text="When they were taken.")
    structures = NearbySerializer(many=True)


class LocateView(APIView):
    @extend_schema(request={"multipart/form-data": SamplesSerializer}, responses=LocatedSerializer)
    def post(self, request: Request) -> Response:
        """The structures nearest to where some photos or DJI subtitle files were taken. Stores nothing."""
        samples = SamplesSerializer(data=request.data)
        samples.is_valid(raise_exception=True)
        return Response(LocatedSerializer(locate(samples.validated_data["file"], request.user)).data)
