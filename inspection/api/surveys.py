from typing import Any

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.fields import empty

from assets.models import Status, Structure
from assets.rest import FixedParentSerializer, IdFilter, Parent, ScopedViewSet, once_per_page
from inspection import changes
from inspection.models import RejectedFile, Survey
from inspection.summary import summarise_each


class ProgressSerializer(serializers.Serializer[Any]):
    status = serializers.ChoiceField(Status.choices)
    description = serializers.CharField()
    photos = serializers.IntegerField()
    waiting = serializers.IntegerField(help_text="Photos and videos, until analysed and compared.")
    photos_matching = serializers.IntegerField(help_text="Analysed, and still to be compared.")
    videos_waiting = serializers.IntegerField()
    videos_unread = serializers.IntegerField(help_text="Failed, or not all uploaded.")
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
        fields = [
            "id",
            "structure",
            "date",
            "title",
            "is_inspection",
            "temperature_c",
            "surface",
            "weather",
            "stage",
            "revision",
            "progress",
            "rejected_files",
        ]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        stage = getattr(self.instance, "stage", Survey.Stage.DRAFT)
        if self.initial_data.get("stage", stage) != stage:
            raise serializers.ValidationError(
                {"stage": "Post to the survey's submit/, return/, signing/ or revise/."}
            )
        return super().validate(attrs)

    @extend_schema_field(ProgressSerializer)
    def get_progress(self, survey: Survey) -> Any:
        return ProgressSerializer(once_per_page(self, survey, summarise_each)[survey.pk]).data


class SurveyFilter(filters.FilterSet):
    structure = IdFilter()
    date = filters.DateFilter()
    stage = filters.ChoiceFilter(choices=Survey.Stage.choices)


class SurveyViewSet(ScopedViewSet, viewsets.ModelViewSet[Survey]):
    queryset = Survey.objects.prefetch_related("rejected_files")
    serializer_class = SurveySerializer
    filterset_class = SurveyFilter

    def perform_create(self, serializer: Any) -> None:
        serializer.save(created_by=self.request.user)

    def perform_update(self, serializer: Any) -> None:
        with changes.describing(serializer.instance, self.request.user):
            serializer.instance.refresh_from_db()  # Saving writes every field, its stage among them.
            serializer.save()

    def perform_destroy(self, instance: Survey) -> None:
        changes.archive(instance, self.request.user)
