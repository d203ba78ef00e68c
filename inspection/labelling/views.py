"""Downloading labels, from a page or through the API."""

from typing import ClassVar, TypeAlias

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from assets.models import Portfolio
from inspection.api.reports import FileView
from inspection.labelling import exporting
from inspection.models import Survey
from ml.errors import InputError

Scope: TypeAlias = type[Portfolio] | type[Survey]


def download(request: HttpRequest, pk: int, tool: str, scope: Scope) -> HttpResponseBase:
    if tool not in exporting.FORMATS:
        raise Http404
    within = scope.objects.get_for(request.user, pk)
    try:
        return exporting.download(within, tool)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(within)


class SurveyLabelsView(FileView):
    scope: ClassVar[Scope] = Survey

    @extend_schema(
        operation_id="surveys_labels_retrieve",
        parameters=[OpenApiParameter("tool", str, OpenApiParameter.PATH, enum=exporting.FORMATS)],
        responses={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, pk: int, tool: str) -> HttpResponseBase:
        """The photos whose review is complete, with their accepted findings. 400 if there are none."""
        if tool not in exporting.FORMATS:
            raise NotFound(f"The format must be one of: {', '.join(exporting.FORMATS)}.")
        return exporting.download(self.scope.objects.get_for(request.user, pk), tool)


@extend_schema_view(get=extend_schema(operation_id="portfolios_labels_retrieve"))
class PortfolioLabelsView(SurveyLabelsView):
    scope = Portfolio
