"""Reports and exports, as files."""

from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from assets.rest import MAX_ID, filter_parameters
from inspection.models import Report, Signature, Survey
from inspection.reports import exporting, portfolio_report, survey_report

REPORT_WAIT_S = 60
PDF = {(200, "application/pdf"): OpenApiTypes.BINARY}


class FileView(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # Whatever `Accept` says.


class ReportQuery(serializers.Serializer[Any]):
    revision = serializers.IntegerField(
        required=False, min_value=1, max_value=MAX_ID, help_text="A signed revision, in place of the latest."
    )
    report = serializers.IntegerField(required=False, help_text="From the Location of a 202 answer.")


class SurveyReportView(FileView):
    @extend_schema(parameters=[ReportQuery], responses={**PDF, 202: None})
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """The signed report, or else a draft. After a minute's wait, 202 says where to ask again."""
        was_signed = Signature.objects.filter(survey=pk).exists()  # Archiving never hides a signed report.
        survey = Survey.objects.get_for(request.user, pk, archived_too=was_signed)
        query = ReportQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        if revision := query.validated_data.get("revision"):
            report = get_object_or_404(Signature.of_survey(survey), revision=revision).report
        elif report_id := query.validated_data.get("report"):
            report = get_object_or_404(Report.objects.defer("content"), survey=survey, pk=report_id)
        else:
            report = survey_report.request_report(survey)
        survey_report.wait_for(report, REPORT_WAIT_S)
        if report.is_waiting:
            headers = {"Location": f"{request.path}?report={report.pk}", "Retry-After": "5"}
            return Response({"detail": "The report is still being built."}, 202, headers=headers)
        if problem := survey_report.problem(report):
            return Response({"detail": f"The report failed. {problem}"}, 500)
        return survey_report.download(report)


class FindingsExportView(FileView):
    @extend_schema(
        parameters=[
            OpenApiParameter("ending", str, OpenApiParameter.PATH, enum=list(exporting.CONTENT_TYPES))
        ],
        responses={
            (200, each.partition(";")[0]): OpenApiTypes.BINARY for each in exporting.CONTENT_TYPES.values()
        },
    )
    def get(self, request: Request, pk: int, ending: str) -> HttpResponseBase:
        """The survey's findings and observations. A GeoJSON point is the camera's or the structure's."""
        if ending not in exporting.CONTENT_TYPES:
            raise NotFound(f"The name must end in one of: {', '.join(exporting.CONTENT_TYPES)}.")
        return exporting.download(Survey.objects.get_for(request.user, pk), ending)


class PortfolioReportView(FileView):
    @extend_schema(parameters=filter_parameters(), responses=PDF)
    def get(self, request: Request) -> HttpResponseBase:
        """A report on the structures that pass the map's filters."""
        return portfolio_report.download(request.user, request.query_params)
