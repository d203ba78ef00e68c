from typing import Any

from django.db.models import Count, Q
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from assets.rest import IdFilter, ScopedViewSet
from inspection.api.photos import FileSerializer, UploadSerializer
from inspection.models import Track, Video
from inspection.videos import parts, receiving
from inspection.videos.placing import add_track
from ml.errors import InputError


class VideoSerializer(serializers.ModelSerializer[Video]):
    frames = serializers.IntegerField(source="frame_count", read_only=True)
    part_size = serializers.SerializerMethodField(help_text="Bytes in every part but the last.")

    class Meta:
        model = Video
        read_only_fields = [
            *("id", "survey", "name", "sha256", "size", "received"),
            *("state", "reason", "duration_s", "read_s", "mm_per_px", "track"),
        ]
        fields = [*read_only_fields, "frames", "part_size"]

    def get_part_size(self, video: Video) -> int:
        return parts.PART_BYTES


class VideoUploadSerializer(UploadSerializer):
    file = serializers.FileField(allow_empty_file=True, required=False)
    name = serializers.CharField(max_length=255, required=False)
    size = serializers.IntegerField(min_value=0, max_value=2**53, required=False)
    sha256 = serializers.RegexField(r"^[0-9a-f]{64}\Z", required=False)


class PartSerializer(serializers.Serializer[Any]):
    offset = serializers.IntegerField(min_value=0)
    file = serializers.FileField()

    @classmethod
    def read(cls, request: Request) -> tuple[int, bytes]:
        part = cls(data=request.data)
        part.is_valid(raise_exception=True)
        return part.validated_data["offset"], part.validated_data["file"].read(parts.PART_BYTES + 1)


class TrackSerializer(serializers.ModelSerializer[Track]):
    class Meta:
        model = Track
        fields = read_only_fields = ["id", "survey", "name", "sha256", "duration_s"]


class FileFilter(filters.FilterSet):
    survey = IdFilter()
    sha256 = filters.CharFilter()


class VideoViewSet(ScopedViewSet, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Video]):
    queryset = (
        Video.objects.defer("bookmark")
        .annotate(frame_count=Count("frames", filter=Q(frames__archived_at=None)))
        .order_by("pk")
    )
    serializer_class = VideoSerializer
    filterset_class = FileFilter

    @extend_schema(request=VideoUploadSerializer, responses={201: VideoSerializer, 200: VideoSerializer})
    def create(self, request: Request) -> Response:
        """Add a video as one `file`, or announce it by `name`, `size` and `sha256` and then send parts.

        200: the survey already had all of it. If it had failed, it is tried again.
        """
        values = VideoUploadSerializer.read(request)
        survey, scale = values["survey"], values.get("mm_per_px")
        if "file" in values:
            video, added = receiving.add_video(survey, values["file"], request.user, scale)
        elif {"name", "size", "sha256"} <= values.keys():
            name, size, sha256 = values["name"], values["size"], values["sha256"]
            video, added = receiving.announce(survey, name, size, sha256, request.user, scale)
        else:
            raise InputError("Send a file, or its name, size and sha256.")
        return Response(self.get_serializer(self.get_queryset().get(pk=video.pk)).data, 201 if added else 200)

    @extend_schema(request={"multipart/form-data": PartSerializer})
    @action(["POST"], detail=True)
    def part(self, request: Request, pk: str) -> Response:
        """Send the `part_size` bytes that start at `received`. The last part queues the video."""
        video = self.get_object()
        receiving.add_part(video, *PartSerializer.read(request), request.user)
        return Response(self.get_serializer(video).data)

    def perform_destroy(self, instance: Video) -> None:
        receiving.dismiss(instance, self.request.user)


class TrackViewSet(ScopedViewSet, viewsets.ReadOnlyModelViewSet[Track]):
    queryset = Track.objects.defer("points").order_by("pk")
    serializer_class = TrackSerializer
    filterset_class = FileFilter

    @extend_schema(
        request={"multipart/form-data": FileSerializer},
        responses={201: TrackSerializer, 200: TrackSerializer},
    )
    def create(self, request: Request) -> Response:
        """Add a DJI subtitle file, which places the frames of the video of the same name."""
        values = FileSerializer.read(request)
        track, added = add_track(values["survey"], values["file"], request.user)
        return Response(self.get_serializer(track).data, 201 if added else 200)
