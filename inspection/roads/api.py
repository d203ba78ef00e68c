from typing import Any

from django.http import FileResponse, Http404
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from assets.access import Role
from assets.models import Structure
from assets.numbers import NumberField
from assets.rest import MAX_ID, FixedParentSerializer, IdFilter, Parent, ScopedViewSet
from inspection.api.reports import FileView
from inspection.api.videos import PartSerializer
from inspection.roads import exporting, files, pictures, report, runs
from inspection.roads.models import Frame, Road, RoadFile, RoadRun
from inspection.roads.results import Results
from inspection.videos import parts
from ml.errors import InputError

MAX_CHANGES = 500


class _Numbers(serializers.ModelSerializer):  # type: ignore[type-arg]
    """Its numbers may have a decimal comma, and cannot be NaN."""

    def build_standard_field(self, field_name: str, model_field: Any) -> tuple[Any, dict[str, Any]]:
        kind, options = super().build_standard_field(field_name, model_field)
        return NumberField if kind is serializers.FloatField else kind, options


class RoadRunSerializer(_Numbers, FixedParentSerializer):
    parent_field = "structure"
    structure = Parent(Structure)

    class Meta:
        model = RoadRun
        read_only_fields = ["id", "state", "reason", "read_share", "outcome"]
        fields = ["structure", *RoadRun.SETTINGS, *read_only_fields]

    def create(self, validated_data: dict[str, Any]) -> RoadRun:
        run = RoadRun(**validated_data)
        run.clean()
        return runs.create(run, self.context["request"].user)

    def update(self, instance: RoadRun, validated_data: dict[str, Any]) -> RoadRun:
        runs.change(instance, validated_data)
        return instance


class RoadFileSerializer(serializers.ModelSerializer[RoadFile]):
    part_size = serializers.SerializerMethodField(help_text="Bytes in every part but the last.")

    class Meta:
        model = RoadFile
        read_only_fields = ["id", "run", "name", "role", "sha256", "size", "received", "start_s", "problem"]
        fields = [*read_only_fields, "part_size"]

    def get_part_size(self, file: RoadFile) -> int:
        return parts.PART_BYTES


class RoadUploadSerializer(serializers.Serializer[Any]):
    run = Parent(RoadRun)
    file = serializers.FileField(allow_empty_file=True, required=False)
    name = serializers.CharField(max_length=255, required=False)
    size = serializers.IntegerField(min_value=0, max_value=2**53, required=False)
    sha256 = serializers.RegexField(r"^[0-9a-f]{64}\Z", required=False)


class RoadFrameSerializer(serializers.ModelSerializer[Frame]):
    source = serializers.CharField(source="file.name")  # type: ignore[assignment]
    kind = serializers.CharField(allow_null=True, help_text="The inspector's, or else the model's.")

    class Meta:
        model = Frame
        fields = [
            *("id", "run", "source", "file_time_s", "time_s"),
            *("chainage_m", "direction", "latitude", "longitude"),
            *("kind", "found", "confidence", "problem", "corners", "cracks", *Frame.DECIDED),
        ]


class FrameChangeSerializer(_Numbers):
    frame = serializers.IntegerField(min_value=0, max_value=MAX_ID)

    class Meta:
        model = Frame
        fields = ["frame", *Frame.DECIDED]


class FrameChangesSerializer(serializers.Serializer[Any]):
    changes = FrameChangeSerializer(many=True, allow_empty=False, max_length=MAX_CHANGES)  # type: ignore[call-arg]


class RoadSerializer(_Numbers):
    class Meta:
        model = Road
        read_only_fields = ["structure", "follows_drives", "surveyed_m", "heavy_m", "heavy"]
        fields = ["start_m", *read_only_fields]

    def update(self, instance: Road, validated_data: dict[str, Any]) -> Road:
        return runs.set_start(instance.pk, validated_data.get("start_m", instance.start_m))


class RoadRunFilter(filters.FilterSet):
    structure = IdFilter()


class OfRunFilter(filters.FilterSet):
    run = IdFilter()


class RoadRunViewSet(ScopedViewSet, viewsets.ModelViewSet[RoadRun]):
    queryset = RoadRun.objects.defer("plan", "bookmark")
    serializer_class = RoadRunSerializer
    filterset_class = RoadRunFilter

    def perform_destroy(self, instance: RoadRun) -> None:
        runs.archive(instance)

    @extend_schema(request=None, responses={202: RoadRunSerializer})
    @action(["POST"], detail=True)
    def analyse(self, request: Request, pk: str) -> Response:
        """Read the files that have arrived, from the start. Inspectors' decisions stay."""
        run = self.get_object()
        runs.read(run)
        return Response(self.get_serializer(run).data, 202)

    @extend_schema(request=FrameChangesSerializer, responses=RoadFrameSerializer(many=True))
    @action(["POST"], detail=True, pagination_class=None, filter_backends=())
    def decide(self, request: Request, pk: str) -> Response:
        """Correct frames. Each change sets only the fields that it has; an empty `corrected` undoes one."""
        run, asked = self.get_object(), FrameChangesSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        frames = runs.decide(run, asked.validated_data["changes"], request.user)
        return Response(RoadFrameSerializer(frames, many=True).data)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(["GET"], detail=True)
    def units(self, request: Request, pk: str) -> Response:
        """Its `units` of 100 m, its `kilometres` and its `heavy` stretches. Empty until it has been read."""
        found = Results(self.get_object())
        return Response({"units": found.units, "kilometres": found.kilometres, "heavy": found.heavy})


class RoadFileViewSet(ScopedViewSet, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[RoadFile]):
    queryset = RoadFile.objects.order_by("pk")
    serializer_class = RoadFileSerializer
    filterset_class = OfRunFilter

    @extend_schema(request=RoadUploadSerializer, responses={201: RoadFileSerializer})
    def create(self, request: Request) -> Response:
        """Add a video, picture or track as one `file`, or announce it by `name`, `size` and `sha256`."""
        asked = RoadUploadSerializer(data=request.data, context={"request": request})
        asked.is_valid(raise_exception=True)
        values = asked.validated_data
        if "file" in values:
            file = files.add_file(values["run"], values["file"])
        elif {"name", "size", "sha256"} <= values.keys():
            file = files.announce(values["run"], values["name"], values["size"], values["sha256"])
        else:
            raise InputError("Send a file, or its name, size and sha256.")
        return Response(self.get_serializer(file).data, 201)

    @extend_schema(request={"multipart/form-data": PartSerializer})
    @action(["POST"], detail=True)
    def part(self, request: Request, pk: str) -> Response:
        """Send the `part_size` bytes that start at `received`."""
        file = self.get_object()
        files.add_part(file, *PartSerializer.read(request))
        return Response(self.get_serializer(file).data)

    def perform_destroy(self, instance: RoadFile) -> None:
        runs.remove_file(instance)


class RoadFrameViewSet(ScopedViewSet, viewsets.ReadOnlyModelViewSet[Frame]):
    queryset = Frame.objects.select_related("file").order_by("run_id", "time_s", "pk")
    serializer_class = RoadFrameSerializer
    filterset_class = OfRunFilter


class RoadView(generics.RetrieveUpdateAPIView[Road]):
    """A road's starting chainage, and the heavy stretches of its latest drives."""

    serializer_class = RoadSerializer

    def get_object(self) -> Road:
        role = Role.VIEWER if self.request.method == "GET" else Role.INSPECTOR
        structure = Structure.objects.get_for(self.request.user, self.kwargs["pk"], role)
        return Road.objects.filter(pk=structure.pk).first() or Road(structure=structure)


class FramePictureView(FileView):
    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int, view: str) -> FileResponse:
        """`road` is its road area alone. `whole` is all of it, and may show people and number plates."""
        frame = Frame.objects.get_for(request.user, pk)
        if view not in pictures.VIEWS:
            raise Http404
        try:
            return FileResponse(pictures.open_view(frame, view), content_type="image/jpeg")
        except FileNotFoundError as error:
            raise Http404 from error


class RoadReportView(FileView):
    @extend_schema(responses={(200, "application/pdf"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> FileResponse:
        return report.download(RoadRun.objects.defer("plan").get_for(request.user, pk))


class RoadExportView(FileView):
    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int, table: str, ending: str) -> FileResponse:
        """`units`, `kilometres` or `frames`, as `csv`, `xlsx` or `geojson`."""
        if table not in exporting.TABLES or ending not in exporting.ENDINGS:
            raise Http404
        return exporting.download(RoadRun.objects.defer("plan").get_for(request.user, pk), table, ending)
