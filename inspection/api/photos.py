from functools import partial
from typing import Any

from django.http import FileResponse
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from assets.models import Element
from assets.numbers import NumberField
from assets.rest import IdFilter, Parent, ShortList, once_per_page
from assets.units import parse_length
from inspection import assigning, changes
from inspection.api.paging import LongViewSet
from inspection.api.surveys import OptionalBoolean
from inspection.models import Calibration, Photo, State, Survey
from inspection.uploads import add_photo
from inspection.wording import outcomes
from ml.errors import InputError
from ml.scale import Scale, sources

LABELS = ("element", "span", "face", "is_overview")


class ScaleSerializer(serializers.ModelSerializer[Calibration]):
    class Meta:
        model = Calibration
        fields = ["mm_per_px", "source", "relative_error", "homography"]


class PhotoSerializer(serializers.ModelSerializer[Photo]):
    element = Parent(Element, allow_null=True, required=False)
    is_overview = OptionalBoolean(
        required=False, help_text="It shows the setting, and is no evidence of condition."
    )
    state = serializers.ChoiceField(State.choices, source="analysis.state", read_only=True)
    reason = serializers.CharField(
        source="analysis.problem", read_only=True, help_text="Why it failed or is not usable."
    )
    model = serializers.CharField(source="analysis.model", read_only=True)
    looked_for = serializers.ListField(
        source="analysis.looked_for", child=serializers.CharField(), read_only=True
    )
    scale = ScaleSerializer(source="calibration", read_only=True, allow_null=True)
    quality = serializers.SerializerMethodField()
    outcome = serializers.SerializerMethodField()

    class Meta:
        model = Photo
        read_only_fields = [
            "id",
            "survey",
            "name",
            "sha256",
            "width",
            "height",
            "taken_at",
            "latitude",
            "longitude",
            "video",
            "video_time_s",
        ]
        fields = [
            *read_only_fields,
            *LABELS,
            "state",
            "reason",
            "model",
            "looked_for",
            "scale",
            "quality",
            "outcome",
        ]

    def get_quality(self, photo: Photo) -> dict[str, Any] | None:
        quality = photo.analysis and photo.analysis.quality
        return quality.as_json(photo.scale) if quality else None

    def get_outcome(self, photo: Photo) -> dict[str, str]:
        outcome = once_per_page(self, photo, outcomes)[photo]
        return {"status": outcome.status, "text": outcome.text}

    def update(self, instance: Photo, validated_data: dict[str, Any]) -> Photo:
        assigning.assign(instance.survey, [instance.pk], validated_data, self.context["request"].user)
        instance.refresh_from_db()
        return instance


class FileSerializer(serializers.Serializer[Any]):
    survey = Parent(Survey)
    file = serializers.FileField(allow_empty_file=True)

    @classmethod
    def read(cls, request: Request) -> dict[str, Any]:
        upload = cls(data=request.data, context={"request": request})
        upload.is_valid(raise_exception=True)
        if len(request.FILES.getlist("file")) > 1:
            raise serializers.ValidationError({"file": ["Send one file in each request."]})
        return dict(upload.validated_data)


class UploadSerializer(FileSerializer):
    mm_per_px = NumberField(partial(parse_length, stored="mm"), required=False, allow_null=True)

    def validate_mm_per_px(self, value: float | None) -> Scale | None:
        try:
            return None if value is None else sources.given(value)
        except InputError as error:
            raise serializers.ValidationError(str(error)) from error


class SetScaleSerializer(serializers.Serializer[Any]):
    NEEDS = {
        "given": ["mm_per_px"],
        "two_points": ["points", "length_mm"],
        "distance": ["distance_m"],
        "automatic": [],
        "none": [],
    }

    source = serializers.ChoiceField(list(NEEDS))  # type: ignore[assignment]
    mm_per_px = NumberField(partial(parse_length, stored="mm"), required=False)
    points = ShortList(
        child=NumberField(), min_length=4, max_length=4, required=False, help_text="x1, y1, x2, y2"
    )
    length_mm = NumberField(partial(parse_length, stored="mm", often_thousands=True), required=False)
    distance_m = NumberField(partial(parse_length, stored="m"), required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if missing := [name for name in self.NEEDS[attrs["source"]] if name not in attrs]:
            raise serializers.ValidationError({name: ["This field is required."] for name in missing})
        return attrs

    def scale_for(self, photo: Photo) -> Scale | None:
        self.is_valid(raise_exception=True)
        scale = _scale(self.validated_data, photo)
        if scale is None and self.validated_data["source"] == "automatic":
            raise serializers.ValidationError({"source": ["No scale was found in this photo."]})
        return scale


def scale_among_many(values: dict[str, Any], photo: Photo) -> Scale | None:
    """From a `SetScaleSerializer`'s values. Where a distance gives no scale, the error names the photo."""
    try:
        return _scale(values, photo)
    except InputError as error:
        raise InputError(f"{photo}: {error}" if values["source"] == "distance" else str(error)) from error


def _scale(values: dict[str, Any], photo: Photo) -> Scale | None:
    match values["source"]:
        case "given":
            return sources.given(values["mm_per_px"])
        case "two_points":
            return sources.from_two_points(values["points"], values["length_mm"], (photo.width, photo.height))
        case "distance":
            return sources.from_distance(values["distance_m"], photo.focal_length_px)
        case "automatic" if photo.analysis and photo.analysis.found_scale:
            return Scale(**photo.analysis.found_scale)
    return None


class PhotoFilter(filters.FilterSet):
    survey = IdFilter()
    video = IdFilter()
    sha256 = filters.CharFilter()
    state = filters.ChoiceFilter("analysis__state", choices=State.choices)


class PhotoViewSet(
    LongViewSet, mixins.UpdateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Photo]
):
    queryset = Photo.objects.select_related("analysis", "calibration").order_by("pk")
    serializer_class = PhotoSerializer
    filterset_class = PhotoFilter

    @extend_schema(
        request={"multipart/form-data": UploadSerializer},
        responses={201: PhotoSerializer, 200: PhotoSerializer},
    )
    def create(self, request: Request) -> Response:
        """Add one photo to a survey. 200: the survey already had it. 400 says why it is unreadable."""
        values = UploadSerializer.read(request)
        photo, added = add_photo(values["survey"], values["file"], request.user, values.get("mm_per_px"))
        return Response(self.get_serializer(photo).data, 201 if added else 200)

    def perform_destroy(self, instance: Photo) -> None:
        assigning.remove(instance.survey, [instance.pk], self.request.user)

    @extend_schema(request=SetScaleSerializer)
    @action(["POST"], detail=True)
    def scale(self, request: Request, pk: str) -> Response:
        """Set the photo's scale. Its findings' millimetres follow."""
        photo = self.get_object()
        changes.set_scale(photo, SetScaleSerializer(data=request.data).scale_for(photo), request.user)
        return Response(self.get_serializer(photo).data)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Queue a photo whose analysis failed again."""
        photo = self.get_object()
        changes.retry(photo, request.user)
        return Response(self.get_serializer(photo).data)

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(["GET"], detail=True)
    def original(self, request: Request, pk: str) -> FileResponse:
        """The bytes that were uploaded."""
        photo = self.get_object()
        if not photo.file.storage.exists(photo.file.name):
            raise NotFound("The stored photo is missing. Upload it again.")
        return FileResponse(
            photo.file.open("rb"),
            as_attachment=True,
            filename=photo.name,
            content_type="application/octet-stream",
        )
