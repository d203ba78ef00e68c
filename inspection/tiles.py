"""A photo as a pyramid of square tiles, so that a browser can zoom to its own pixels whatever its size."""

import io
import math
import threading
from dataclasses import replace
from tempfile import TemporaryFile
from typing import Any
from zipfile import ZipFile

import numpy as np
from django.core.files import File
from django.core.files.storage import default_storage

from inspection.models import Finding, Photo
from inspection.pictures import COPIES, decoding_slots, open_copy, read_original
from ml.arrays import Rgb
from ml.overlay import draw
from ml.photo import halve, read_photo, shrink, to_jpeg

TILE_PX, EXCERPT_PX = 512, 440
AHEAD_FROM_PX = 30_000_000  # For a larger photo the worker makes them, or the first zoom would take seconds.
_making = [threading.Lock() for _ in range(16)]  # A browser asks for a dozen tiles of one photo at once.


def levels(photo: Photo) -> int:
    """How many are sharper than the preview. Level 0 is the photo itself, and each next is half as wide."""
    return ((max(photo.width, photo.height) - 1) // COPIES["preview"][0]).bit_length()


def tile(photo: Photo, level: int, column: int, row: int) -> bytes | None:
    """All are made on first use, and kept in one file."""
    if level >= levels(photo):
        return None
    name = _name(photo)
    if not default_storage.exists(name):
        with _making[int(photo.sha256[0], 16)], decoding_slots:
            if not default_storage.exists(name):
                store(photo, read_original(photo).pixels)
    storage: Any = default_storage
    with storage.open_in_place(name) as file, ZipFile(file) as tiles:
        try:
            return tiles.read(f"{level}/{column}/{row}")
        except KeyError:
            return None


def _name(photo: Photo) -> str:
    return f"copies/{photo.sha256[:2]}/{photo.sha256}-tiles.zip"


def store(photo: Photo, pixels: Rgb) -> None:
    with TemporaryFile() as file:
        with ZipFile(file, "w") as tiles:
            for level in range(levels(photo)):
                pixels = halve(pixels) if level and min(pixels.shape[:2]) > 1 else pixels
                for top in range(0, pixels.shape[0], TILE_PX):
                    for left in range(0, pixels.shape[1], TILE_PX):
                        part = pixels[top : top + TILE_PX, left : left + TILE_PX]
                        tiles.writestr(f"{level}/{left // TILE_PX}/{top // TILE_PX}", to_jpeg(part, 92))
        default_storage.save(_name(photo), File(file))


def excerpt(finding: Finding) -> bytes:
    """A square JPEG of a finding, outlined, and as near its own pixels as fits."""
    photo, box = finding.photo, np.reshape(finding.box, (2, 2))
    side_px = max(EXCERPT_PX, 1.15 * np.ptp(box, axis=0).max())
    size = np.array([photo.width, photo.height])
    start = (box.mean(axis=0) - side_px / 2).clip(0, np.maximum(size - side_px, 0))
    if (level := int(math.log2(side_px / EXCERPT_PX))) < levels(photo):
        zoom = 0.5**level
        first, last = (
            (start * zoom // TILE_PX).astype(int),
            ((np.minimum(start + side_px, size) * zoom - 1) // TILE_PX).astype(int),
        )
        rows = [
            [tile(photo, level, column, row) for column in range(first[0], last[0] + 1)]
            for row in range(first[1], last[1] + 1)
        ]
        pixels = np.vstack(
            [
                np.hstack([read_photo(io.BytesIO(jpeg)).pixels for jpeg in row if jpeg])
                for row in rows
                if any(row)
            ]
        )
    else:
        with open_copy(photo, "preview") as file:
            pixels = read_photo(file).pixels
        zoom, first = pixels.shape[1] / photo.width, np.zeros(2, int)
    left, top = corner = (start * zoom).astype(int) - first * TILE_PX
    part = pixels[top : top + math.ceil(side_px * zoom), left : left + math.ceil(side_px * zoom)]
    small, origin = shrink(part, EXCERPT_PX), (corner + first * TILE_PX) / zoom
    moved = replace(finding.in_pixels(), outline=[(ring - origin).tolist() for ring in finding.outline])
    return to_jpeg(draw(small, [moved], [], zoom * len(small) / len(part), EXCERPT_PX))
