from typing import Any

from django.http import HttpResponseBase
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.fields import empty
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from assets.models import Status, Structure
from assets.rest import FixedParentSerializer, IdFilter, Parent, ScopedViewSet, once_per_page
from inspection import changes
from inspection.models import RejectedFile, Report, State, Survey
from inspection.reports import survey_report
from inspection.summary import changing, summarise_each

REPORT_WAIT_S = 60


class ProgressSerializer(serializers.Serializer[Any]):
    status = serializers.ChoiceField(Status.choices)
    description = serializers.CharField()
    photos = serializers.IntegerField()
    waiting = serializers.IntegerField()
    analysed = serializers.IntegerField()
    failed = serializers.IntegerField()
    unusable = serializers.IntegerField()
    stalled = serializers.BooleanField()
    findings = serializers.IntegerField()
    max_width_mm = serializers.FloatField(allow_null=True)


class RejectedFileSerializer(serializers.ModelSerializer[RejectedFile]):
    class Meta:
        model = RejectedFile
        fields = ["name", "reason"]


class OptionalBoolean(serializers.BooleanField):
    default_empty_html = empty  # Left out of a posted form, it keeps its value and is not an empty checkbox.


class SurveySerializer(FixedParentSerializer):
    parent_field = "structure"
    structure = Parent(Structure)
    is_inspection = OptionalBoolean(required=False, help_text="True unless it is a spot visit.")
    progress = serializers.SerializerMethodField()
    rejected_files = RejectedFileSerializer(many=True, read_only=True)

    class Meta:
        model = Survey
        fields = ["id", "structure", "date", "title", "is_inspection", "progress", "rejected_files"]

    @extend_schema_field(ProgressSerializer)
    def get_progress(self, survey: Survey) -> Any:
        return ProgressSerializer(once_per_page(self, survey, summarise_each)[survey.pk]).data


class SurveyFilter(filters.FilterSet):
    structure = IdFilter()
    date = filters.DateFilter()


class SurveyViewSet(ScopedViewSet, viewsets.ModelViewSet[Survey]):
    queryset = Survey.objects.prefetch_related("rejected_files")
    serializer_class = SurveySerializer
    filterset_class = SurveyFilter

    def perform_create(self, serializer: Any) -> None:
        serializer.save(created_by=self.request.user)

    def perform_update(self, serializer: Any) -> None:
        with changing(serializer.instance.structure_id):
            serializer.save()

    def perform_destroy(self, instance: Survey) -> None:
        changes.archive(instance)


class ReportQuery(serializers.Serializer[Any]):
    report = serializers.IntegerField(required=False, help_text="From the Location of a 202 answer.")


class SurveyReportView(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # Whatever `Accept` says.

    @extend_schema(
        parameters=[ReportQuery], responses={(200, "application/pdf"): OpenApiTypes.BINARY, 202: None}
    )
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """The survey's report. If the worker needs over a minute, 202 says where to ask again."""
        survey = Survey.objects.get_for(request.user, pk)
        query = ReportQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        if report_id := query.validated_data.get("report"):
            report = Report.objects.filter(survey=survey).get_for(request.user, report_id)
        else:
            report = survey_report.request_report(survey)
        survey_report.wait_for(report, REPORT_WAIT_S)
        if report.is_waiting:
            headers = {"Location": f"{request.path}?report={report.pk}", "Retry-After": "5"}
            return Response({"detail": "The report is still being built."}, 202, headers=headers)
        if report.state == State.FAILED:
            return Response({"detail": f"The report failed. {report.reason}"}, 500)
        return survey_report.download(report)
