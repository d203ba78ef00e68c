"""Findings as COCO and Labelme have them. Both cover the very pixels that a finding's outline fills."""

import base64
import io
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import cv2
import numpy as np
from PIL import Image

from ml.arrays import Plane, Points
from ml.kinds import Kind
from ml.labels.marks import Size
from ml.labels.turning import Frame
from ml.photo import opened, read_photo, to_jpeg

Outline: TypeAlias = Sequence[Sequence[Sequence[float]]]

COCO_CATEGORIES = [{"id": kind.value, "name": kind.slug, "supercategory": "defect"} for kind in Kind]
LABELME_VERSION = "5.4.1"  # Of the format: the first with masks.
_PLAIN = {"JPEG": ".jpg", "MPO": ".jpg", "PNG": ".png"}


class Patch:
    """An outline's pixels, within its box."""

    def __init__(self, outline: Outline, size: Size) -> None:
        self.rings = [np.clip(np.round(ring), 0, np.subtract(size, 1)).astype(np.int32) for ring in outline]
        points = np.concatenate(self.rings)
        self.corner: Points = points.min(axis=0)
        self.pixels: Plane = np.zeros((np.ptp(points, axis=0) + 1)[::-1], np.uint8)
        cv2.fillPoly(self.pixels, [ring - self.corner for ring in self.rings], 1)

    def is_union_of(self, rings: Iterable[Points]) -> bool:
        """Neither format's polygons can have holes."""
        solid = np.zeros_like(self.pixels)
        for ring in rings:
            cv2.fillPoly(solid, [ring], 1)
        return np.array_equal(solid, self.pixels)


def plain_photo(original: bytes) -> tuple[bytes, str]:
    """A photo and its suffix, as every tool shows it alike: a JPEG or PNG that needs no turning."""
    with opened(io.BytesIO(original)) as image:
        suffix = _PLAIN.get(image.format or "") if image.mode in ("RGB", "L") else None
    if suffix and Frame.stored(io.BytesIO(original)).orientation == 1:
        return original, suffix
    return to_jpeg(read_photo(io.BytesIO(original)).pixels, 95), ".jpg"


def coco_annotation(kind: Kind, outline: Outline, size: Size) -> dict[str, Any]:
    patch = Patch(outline, size)
    outer = cv2.findContours(patch.pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return {
        "category_id": kind.value,
        "bbox": [*patch.corner.tolist(), *patch.pixels.shape[::-1]],
        "area": int(patch.pixels.sum()),
        "iscrowd": 0,
        "segmentation": _around(patch) if patch.is_union_of(outer) else _run_lengths(patch, size),
    }


def labelme_file(
    name: str, size: Size, kinds: Iterable[Kind], findings: Iterable[tuple[Kind, Outline, str]]
) -> dict[str, Any]:
    """`findings` each have a description. Their parts share a group."""
    shapes = [
        {"label": kind.slug, "group_id": number, "description": description, "flags": {}, **shape}
        for number, (kind, outline, description) in enumerate(findings, 1)
        for shape in _labelme_shapes(Patch(outline, size))
    ]
    return {
        "version": LABELME_VERSION,
        "flags": {},
        "shapes": shapes,
        "imagePath": name,
        "imageData": None,
        "imageWidth": size[0],
        "imageHeight": size[1],
        "labelled_classes": [kind.slug for kind in sorted(kinds)],
    }


def _labelme_shapes(patch: Patch) -> list[dict[str, Any]]:
    if patch.is_union_of(ring - patch.corner for ring in patch.rings):
        rings = (np.pad(ring, [(0, max(0, 3 - len(ring))), (0, 0)], "edge") for ring in patch.rings)
        return [{"shape_type": "polygon", "points": (ring + 0.5).tolist()} for ring in rings]
    png = io.BytesIO()
    Image.fromarray(patch.pixels > 0).save(png, "PNG")
    corners = [patch.corner.tolist(), (patch.corner + patch.pixels.shape[::-1] - 1).tolist()]
    return [{"shape_type": "mask", "points": corners, "mask": base64.b64encode(png.getvalue()).decode()}]


def _around(patch: Patch) -> list[list[float]]:
    """COCO counts a pixel if its centre is inside, so polygons run outside the outermost centres."""
    from skimage.measure import find_contours

    polygons = []
    for contour in find_contours(np.pad(patch.pixels, 1), 0.5, fully_connected="high"):
        ring = contour[:-1, ::-1] + patch.corner - 0.5
        turns = (np.roll(ring, 1, axis=0) + np.roll(ring, -1, axis=0) != 2 * ring).any(axis=1)
        polygons.append(ring[turns].ravel().tolist())
    return polygons


def _run_lengths(patch: Patch, size: Size) -> dict[str, Any]:
    width, height = size
    columns, rows = np.nonzero(np.diff(patch.pixels.T, axis=1, prepend=np.uint8(0), append=np.uint8(0)))
    edges, counts = np.unique(
        (columns + patch.corner[0]) * height + rows + patch.corner[1], return_counts=True
    )
    runs = np.diff(edges[counts == 1], prepend=0, append=width * height)  # One may go on in the next column.
    return {"size": [height, width], "counts": np.trim_zeros(runs, "b").tolist()}
