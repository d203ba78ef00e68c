"""What labelling tools draw, and the pixels that each shape covers.

Tools count from the picture's corner, so that the first pixel spans 0 to 1.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import cv2
import numpy as np
import shapely

from ml.arrays import Plane, Points

Size: TypeAlias = tuple[int, int]  # Width, height.

BRUSH_PX = 10  # The width of a line or a point, as in Labelme's own masks.


@dataclass(frozen=True, eq=False)
class Part:
    """A `polygon` takes in the pixels that its edge touches; an `area`, only those whose centres it holds.

    `pixels` makes a bitmap, whose top left corner is at the least of the points.
    """

    shape: Literal["box", "polygon", "area", "bitmap"]
    points: Points
    pixels: Callable[[], Plane] | None = None


@dataclass(frozen=True, eq=False)
class Mark:
    """One object: the union of its parts."""

    name: str
    parts: list[Part]

    @property
    def is_box(self) -> bool:
        return all(part.shape == "box" for part in self.parts)


@dataclass(frozen=True, eq=False)
class Sheet:
    """What a label file says of one photo."""

    file: Path
    name: str
    photo: Path | None
    marks: list[Mark]
    size: Size | None = None  # As recorded.
    classes: Sequence[str] | None = None  # All that were looked for, if it says.
    tool_turns_photos: bool = True  # Whether its tool shows photos upright.
    is_relative: bool = False  # Points are fractions of the width and height.


def points_of(values: Any, least: int = 1) -> Points:
    points = np.array(values, np.float64)
    if points.size % 2 or points.size < 2 * least or not (np.abs(points) < 1e6).all():
        raise ValueError(f"{str(values)[:60]} are not the points of a shape")
    return points.reshape(-1, 2)


def size_of(width: Any, height: Any) -> Size | None:
    size = round(float(width or 0)), round(float(height or 0))
    return size if min(size) > 0 else None


def stroke(points: Points) -> list[Part]:
    """A line, as a part for each stretch so that a loop stays open."""
    ends = np.stack([points[:-1], points[1:]], axis=1) if len(points) > 1 else points[None, [0, 0]]
    strips = shapely.buffer(shapely.linestrings(ends), BRUSH_PX / 2, quad_segs=4)
    return [Part("area", shapely.get_coordinates(strip)) for strip in strips]


def ellipse(centre: Points, radii: Sequence[float], turn_rad: float = 0) -> Part:
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    ring = (radii[0] * np.cos(angles) + 1j * radii[1] * np.sin(angles)) * np.exp(1j * turn_rad)
    return Part("area", points_of(centre + np.column_stack([ring.real, ring.imag])))


def outline(mark: Mark, size: Size, zoom: Size, cut: Sequence[Mark] = ()) -> list[Points]:
    """Rings through the centres of the outermost pixels, so that `cv2.fillPoly` gives back just these."""
    points = np.concatenate([part.points for part in mark.parts]) * zoom
    corner = np.clip(np.floor(points.min(axis=0)), 0, size).astype(int)
    width, height = np.clip(np.floor(points.max(axis=0)) + 2, 0, size).astype(int) - corner
    if not (width and height):
        return []
    patch = np.zeros((height, width), np.uint8)
    for each, value in [(mark, 1), *((other, 0) for other in cut)]:
        for part in each.parts:
            _paint(patch, part, part.points * zoom - corner, value)
    contours = cv2.findContours(patch, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    rings = [contour.reshape(-1, 2) + corner for contour in contours]
    if mark.is_box and len(rings) == 1 and len(rings[0]) < 4:  # One pixel wide.
        return [
            np.array([rings[0].min(axis=0), rings[0].max(axis=0)]).ravel()[[[0, 1], [0, 3], [2, 3], [2, 1]]]
        ]
    return rings


def _paint(patch: Plane, part: Part, points: Points, value: int) -> None:
    if part.shape == "polygon":
        cv2.fillPoly(patch, [np.floor(points).astype(np.int32)], value)
    elif part.shape == "box":
        first, last = np.floor(points.min(axis=0) + 0.5), np.floor(points.max(axis=0) - 0.5)
        cv2.rectangle(
            patch, first.astype(int).tolist(), np.maximum(first, last).astype(int).tolist(), value, -1
        )
    else:
        corner = np.floor(points.min(axis=0)).astype(int)
        if part.pixels is None:
            corner = np.maximum(corner, 0)
            end = np.minimum(np.ceil(points.max(axis=0)).astype(int), patch.shape[::-1])
            inside = _centres_within(points - corner, *np.maximum(end - corner, 0))
        else:
            inside = part.pixels()[max(0, -corner[1]) :, max(0, -corner[0]) :]
        window = patch[max(0, corner[1]) :, max(0, corner[0]) :][: inside.shape[0], : inside.shape[1]]
        window[inside[: window.shape[0], : window.shape[1]]] = value


def _centres_within(ring: Points, width: int, height: int) -> Plane:
    """By the even-odd rule: each edge flips the pixels to its right, in the rows that it crosses."""
    (x, y), (next_x, next_y) = ring.T - 0.5, np.roll(ring, -1, axis=0).T - 0.5
    first, last = np.clip(np.ceil(np.sort([y, next_y], axis=0)), 0, height).astype(int)
    edge = np.repeat(np.arange(len(ring)), last - first)
    rows = np.arange(len(edge)) - np.repeat(np.cumsum(last - first) - last, last - first)
    crossings = x[edge] + (rows - y[edge]) * (next_x - x)[edge] / (next_y - y)[edge]
    flips = np.zeros((height, width + 1), bool)
    np.logical_xor.at(flips, (rows, np.clip(np.ceil(crossings), 0, width).astype(int)), True)
    return np.logical_xor.accumulate(flips, axis=1)[:, :width]
