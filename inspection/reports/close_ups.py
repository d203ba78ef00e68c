"""Close-ups, cut from the original because shrinking erases hairlines.

Decoding an original is slow, so they are cut when the photo is analysed, and kept. They can be deleted.
"""

from typing import TypeAlias

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from inspection.models import Finding, Photo
from inspection.models.findings import GEOMETRY
from inspection.pictures import decoding_slots, read_original
from ml import photo as decoding
from ml.arrays import Rgb

Window: TypeAlias = tuple[int, int, int, int]  # Left, top, width and height, in the upright original.

WIDTH_PX, HEIGHT_PX = 480, 340
PREPARED_OF_A_KIND = 4


def focus_of(finding: Finding) -> tuple[float, float]:
    left, top, right, bottom = finding.box
    if finding.kind != "crack":
        return (left + right) / 2, (top + bottom) / 2
    x, y = finding.max_width_at or finding.outline[0][0]
    return x, y


def window_of(finding: Finding, photo: Photo) -> Window:
    """A crack's widest point, pixel for pixel. Any other defect whole, which may need a larger window."""
    left, top, right, bottom = finding.box
    fitted = max(1, 1.2 * (right - left) / WIDTH_PX, 1.2 * (bottom - top) / HEIGHT_PX)
    size = np.minimum(
        np.array([WIDTH_PX, HEIGHT_PX]) * (1 if finding.kind == "crack" else fitted),
        (photo.width, photo.height),
    ).astype(int)
    corner = (focus_of(finding) - size / 2).clip(0, (photo.width, photo.height) - size).astype(int)
    return (*corner.tolist(), *size.tolist())


def prepare(photo: Photo, pixels: Rgb) -> None:
    """Those that a report is likely to want, whichever of the largest findings a review rejects."""
    by_kind: dict[str, list[Window]] = {}
    for finding in Finding.objects.standing().filter(photo=photo).defer(*GEOMETRY).widest_first():
        by_kind.setdefault(finding.kind, []).append(window_of(finding, photo))
    _store(photo, pixels, {window for windows in by_kind.values() for window in windows[:PREPARED_OF_A_KIND]})


def read(photo: Photo, windows: list[Window]) -> list[Rgb]:
    if missing := {each for each in windows if not default_storage.exists(_name(photo, each))}:
        with decoding_slots:
            _store(photo, read_original(photo).pixels, missing)
    pictures = []
    for window in windows:
        with default_storage.open(_name(photo, window)) as file:
            pictures.append(decoding.read_photo(file).pixels)
    return pictures


def _store(photo: Photo, pixels: Rgb, windows: set[Window]) -> None:
    for window in windows:
        left, top, width, height = window
        cut = decoding.shrink(pixels[top : top + height, left : left + width], WIDTH_PX)
        default_storage.save(_name(photo, window), ContentFile(decoding.to_jpeg(cut, 95)))


def _name(photo: Photo, window: Window) -> str:
    return f"copies/{photo.sha256[:2]}/{photo.sha256}-{'-'.join(map(str, window))}.jpg"
