"""A frame's two stored pictures: all of it, for members, and the road area, which alone goes into reports."""

from collections.abc import Iterable
from typing import IO

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from inspection.roads.models import Frame
from ml.arrays import Rgb
from ml.pavement.area import RoadArea
from ml.photo import shrink, to_jpeg

VIEWS = {"whole": (960, 72), "road": (1280, 85)}  # The longest side and the JPEG quality.


def store(frame: Frame, pixels: Rgb, area: RoadArea) -> None:
    for view, (side_px, quality) in VIEWS.items():
        shown = area.only(pixels) if view == "road" else pixels
        default_storage.save(view_name(frame, view), ContentFile(to_jpeg(shrink(shown, side_px), quality)))


def open_view(frame: Frame, view: str) -> IO[bytes]:
    return default_storage.open(view_name(frame, view))


def delete(frames: Iterable[Frame]) -> None:
    for frame in frames:
        for view in VIEWS:
            default_storage.delete(view_name(frame, view))


def view_name(frame: Frame, view: str) -> str:
    return f"frames/{frame.run_id}/{frame.file_id}-{round(1000 * frame.file_time_s)}-{view}.jpg"
