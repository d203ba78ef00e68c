"""Importing and exporting through the API."""

from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from assets import exporting
from assets.access import Role
from assets.importing import uploads
from assets.importing.options import DATE_ORDERS, DECIMAL_MARKS, MOST_CHANGES, Options, Refusal
from assets.importing.run import import_register
from assets.models import Portfolio, StructureKind
from assets.rest import Parent, filter_parameters


class ImportSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    portfolio = Parent(Portfolio, required=False, help_text="Needed only by someone with several.")
    dry_run = serializers.BooleanField(default=False, help_text="Say what would happen, and write nothing.")
    columns = serializers.JSONField(
        required=False, help_text='Corrections, such as {"reference": "Bridge no"}.'
    )
    crs = serializers.CharField(required=False, help_text="Such as EPSG:27700.")
    encoding = serializers.CharField(required=False)
    layer = serializers.CharField(required=False, help_text="Or sheet, or file of an archive.")
    dates = serializers.ChoiceField(list(DATE_ORDERS.items()), required=False)
    decimal = serializers.ChoiceField(list(DECIMAL_MARKS.items()), required=False)
    kind = serializers.ChoiceField(StructureKind.choices, required=False, help_text="Where a row gives none.")

    def validate_columns(self, columns: Any) -> dict[str, str]:
        if not isinstance(columns, dict) or not all(isinstance(title, str) for title in columns.values()):
            raise serializers.ValidationError("Give an object with a header for each field.")
        return columns

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        user = self.context["request"].user
        if "portfolio" not in attrs:
            attrs["portfolio"], *others = uploads.open_for_imports(user)[:2]
            if others:
                raise serializers.ValidationError({"portfolio": "You have several portfolios. Say which."})
        attrs["portfolio"].require(user, Role.ENGINEER)
        return attrs


class RejectedRowSerializer(serializers.Serializer[Any]):
    line = serializers.IntegerField()
    reference = serializers.CharField()
    reason = serializers.CharField()


class ImportChangeSerializer(serializers.Serializer[Any]):
    reference = serializers.CharField()
    name = serializers.CharField()
    field = serializers.CharField()
    old = serializers.CharField()
    new = serializers.CharField()


class ImportOutcomeSerializer(serializers.Serializer[Any]):
    created = serializers.IntegerField()
    updated = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    rejected = serializers.IntegerField()
    unplaced = serializers.IntegerField()
    rejections = RejectedRowSerializer(many=True)
    changes = ImportChangeSerializer(many=True, help_text=f"The worst {MOST_CHANGES}, the worst first.")
    withheld = ImportChangeSerializer(many=True, help_text="Each worse scour or posting that is not taken.")
    notes = serializers.ListField(child=serializers.CharField())
    columns = serializers.DictField(child=serializers.CharField(), help_text="Each field's header.")
    extra_columns = serializers.ListField(child=serializers.CharField())


class ImportView(APIView):
    @extend_schema(request={"multipart/form-data": ImportSerializer}, responses=ImportOutcomeSerializer)
    def post(self, request: Request) -> Response:
        """Add and update structures from a register file. This needs the engineer role."""
        sent = ImportSerializer(data=request.data, context={"request": request})
        sent.is_valid(raise_exception=True)
        choices = dict(sent.validated_data)
        file, portfolio, dry_run = (choices.pop(name) for name in ("file", "portfolio", "dry_run"))
        with uploads.on_disk(file) as path:
            try:
                outcome = import_register(path, portfolio, Options(**choices), dry_run=dry_run)
            except Refusal as refusal:
                raise serializers.ValidationError({refusal.option or "file": [str(refusal)]}) from refusal
        return Response(ImportOutcomeSerializer(outcome).data)


class _ErrorsInJson(DefaultContentNegotiation):
    """The framework would take `format` for the name of a renderer."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class ExportView(APIView):
    content_negotiation_class = _ErrorsInJson

    @extend_schema(
        parameters=[
            OpenApiParameter("format", enum=list(exporting.CONTENT_TYPES), default="geojson"),
            *filter_parameters(),
        ],
        responses={(200, media): OpenApiTypes.BINARY for media in exporting.CONTENT_TYPES.values()},
    )
    def get(self, request: Request) -> HttpResponseBase:
        """The structures that pass the filters, as a file that imports back unchanged."""
        return exporting.download(request.user, request.query_params)
