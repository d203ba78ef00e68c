from typing import Any

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from assets import spreadsheets
from assets.access import Role
from assets.rest import IdFilter, ScopedViewSet
from inspection.pictures import original_name
from inspection.rebar import changes, exports, outlines
from inspection.rebar.models import Picture, Section, Specimen
from inspection.rebar.serializers import (
    ChangeSectionSerializer,
    DrawSectionSerializer,
    RebarPictureSerializer,
    RebarScaleSerializer,
    RebarUploadSerializer,
    SectionSerializer,
    SpecimenSerializer,
)


def _read(serializer: Any, request: Request) -> dict[str, Any]:
    sent = serializer(data=request.data, context={"request": request})
    sent.is_valid(raise_exception=True)
    return dict(sent.validated_data)


class SpecimenFilter(filters.FilterSet):
    structure = IdFilter("element__structure")
    element = IdFilter()


class SpecimenViewSet(ScopedViewSet, viewsets.ModelViewSet[Specimen]):
    """A bar that was cut into slices, and what its cuts say together."""

    queryset = Specimen.objects.select_related("element").order_by("pk")
    serializer_class = SpecimenSerializer
    filterset_class = SpecimenFilter

    def perform_destroy(self, instance: Specimen) -> None:
        changes.archive(instance, self.request.user)


class SpecimenExportView(APIView):
    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int, ending: str) -> FileResponse:
        """The specimen's cuts as `csv` or `xlsx`, or its report as `pdf`."""
        specimen = Specimen.objects.get_for(request.user, pk)
        if ending not in ("pdf", *spreadsheets.CONTENT_TYPES):
            raise Http404
        return exports.pdf(specimen) if ending == "pdf" else exports.spreadsheet(specimen, ending)


class PictureFilter(filters.FilterSet):
    specimen = IdFilter()


class PictureViewSet(ScopedViewSet, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Picture]):
    """A photo of one cut end, or a scan of several."""

    queryset = Picture.objects.order_by("pk")
    serializer_class = RebarPictureSerializer
    filterset_class = PictureFilter

    @extend_schema(
        request={"multipart/form-data": RebarUploadSerializer},
        responses={201: RebarPictureSerializer, 200: RebarPictureSerializer},
    )
    def create(self, request: Request) -> Response:
        """Add one picture to a specimen. 200: the specimen already had it. 400 says why it is unreadable."""
        sent = _read(RebarUploadSerializer, request)
        picture, added = changes.add_picture(
            sent["specimen"], sent["file"], request.user, sent["scale"], sent.get("position_mm")
        )
        return Response(self.get_serializer(picture).data, 201 if added else 200)

    def perform_destroy(self, instance: Picture) -> None:
        changes.remove_picture(instance, self.request.user)

    @extend_schema(request=RebarScaleSerializer)
    @action(["POST"], detail=True)
    def scale(self, request: Request, pk: str) -> Response:
        """Set the picture's scale. Its sections' figures follow."""
        picture = self.get_object()
        changes.set_scales(
            picture.specimen, RebarScaleSerializer(data=request.data).scales_for(picture), request.user
        )
        return Response(self.get_serializer(picture).data)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Look for its ends again. Positions, drawn outlines and removals are kept."""
        picture = self.get_object()
        changes.search_again(picture, request.user)
        return Response(self.get_serializer(picture).data)

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(["GET"], detail=True)
    def original(self, request: Request, pk: str) -> FileResponse:
        """The bytes that were uploaded."""
        picture = self.get_object()
        if not default_storage.exists(name := original_name(picture.sha256)):
            raise NotFound("The stored picture is missing. Upload it again.")
        options: dict[str, Any] = {"filename": picture.name, "content_type": "application/octet-stream"}
        return FileResponse(default_storage.open(name), as_attachment=True, **options)


class SectionFilter(filters.FilterSet):
    specimen = IdFilter("picture__specimen")
    picture = IdFilter()


class SectionViewSet(ScopedViewSet, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Section]):
    """One cut end. With a `problem` it has no figures, and with no scale it has only `area_px`."""

    queryset = Section.objects.select_related("picture", "drawn_by")
    serializer_class = SectionSerializer
    filterset_class = SectionFilter

    @extend_schema(request=DrawSectionSerializer, responses={201: SectionSerializer})
    def create(self, request: Request) -> Response:
        """Draw an end that was not found."""
        sent = _read(DrawSectionSerializer, request)
        section = outlines.add(sent["picture"], sent["outline"], sent.get("position_mm"), request.user)
        return Response(self.get_serializer(section).data, 201)

    @extend_schema(request=ChangeSectionSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        section = self.get_object()
        outlines.change(section, _read(ChangeSectionSerializer, request), request.user)
        return Response(self.get_serializer(section).data)

    def perform_destroy(self, instance: Section) -> None:
        outlines.remove(instance, self.request.user)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def restore(self, request: Request, pk: str) -> Response:
        """Bring back a section that was removed."""
        sections = Section.objects.filter(picture__in=Picture.objects.live())
        section = sections.get_for(request.user, pk, Role.INSPECTOR, archived_too=True)
        outlines.remove(section, request.user, restore=True)
        return Response(self.get_serializer(section).data)
