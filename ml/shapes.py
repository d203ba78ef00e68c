"""A finding's outline as a shape that a person can draw, add to, cut and split, and its measurement anew."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, TypeAlias

import cv2
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from ml.arrays import Plane, Points, Rgb
from ml.errors import InputError
from ml.finding import Finding
from ml.kinds import Kind

Shape: TypeAlias = BaseGeometry
Path: TypeAlias = Sequence[Sequence[float]] | Points

MIN_AREA_PX = 12
MAX_CRACK_PX = 5_000_000  # Of its outline's area.
CUT_PX = 1.5
WIDER_BRUSHES_PX = (0, 8, 24)


def filled(rings: Iterable[Path]) -> Shape:
    """By the even-odd rule."""
    # The buffer drops the lines that are left where an outline touches itself.
    parts = (shapely.make_valid(shapely.Polygon(ring)).buffer(0) for ring in rings if len(ring) > 2)
    empty: Shape = shapely.Polygon()
    return reduce(shapely.symmetric_difference, parts, empty)


def drawn(kind: Kind | None, points: Path, brush_px: float) -> Shape:
    """A crack is drawn along its length, and anything else around its edge."""
    if kind == Kind.CRACK:
        return shapely.LineString(points).buffer(brush_px, quad_segs=3)
    if len(points) < 3:
        raise InputError("An area needs at least three points.")
    return filled([points])


def split(shape: Shape, points: Path) -> list[Shape]:
    """What lies on either side of a line, the larger first. A piece that it misses goes with the nearest."""
    line = shapely.LineString(points)
    pieces = list(shapely.get_parts(shape - line.buffer(CUT_PX / 2)))
    cut = [piece for piece in pieces if piece.distance(line) <= CUT_PX] or pieces

    def is_left(piece: Shape) -> bool:
        nearest = min(cut, key=piece.distance)
        near, on_line = shapely.get_coordinates(shapely.shortest_line(nearest, line))
        along = line.project(shapely.Point(on_line))
        before, after = shapely.get_coordinates([line.interpolate(max(0, along + step)) for step in (-1, 1)])
        (ahead_x, ahead_y), (aside_x, aside_y) = after - before, near - on_line
        return bool(ahead_x * aside_y < ahead_y * aside_x)

    lefts = [is_left(piece) for piece in pieces]
    sides = [
        shapely.union_all([p for p, left in zip(pieces, lefts, strict=True) if left == side])
        for side in (True, False)
    ]
    if min(side.area for side in sides) < MIN_AREA_PX:
        raise InputError("Draw the line right across the finding, so that some of it lies on each side.")
    return sorted(sides, key=lambda side: -side.area)


def measure(
    kind: Kind,
    shape: Shape,
    size: tuple[int, int],
    read: Callable[[], Rgb],
    other_cracks: Iterable[Sequence[Path]],
    *,
    is_drawn: bool,
) -> Finding:
    """In a photo of this width and height, whose pixels are read only for a crack.

    Nothing says that a crack lies where one `is_drawn`, so it has a width only if a dark line shows there.
    """
    inside, rings = _on_photo(shape, size)
    if kind != Kind.CRACK:
        box = [round(edge + 0.5) for edge in inside.bounds]
        return Finding(kind, None, box, round(inside.area), [ring.tolist() for ring in rings])
    if inside.area > MAX_CRACK_PX:
        raise InputError("This is too large to measure as a crack.")
    found = _crack(rings, size, read(), other_cracks)
    if not is_drawn:
        return found
    # The brush may be narrower than the crack, which would then be measured by its own floor.
    brush_px, best = 2 * inside.area / inside.length, None
    for extra_px in WIDER_BRUSHES_PX:
        wider = (
            _crack(_on_photo(inside.buffer(extra_px), size)[1], size, read(), other_cracks)
            if extra_px
            else found
        )
        width_px = wider.mean_width_px or 0
        if brush_px * bool(extra_px) < width_px <= brush_px + 2 * extra_px and _is_dark_line(wider, read()):
            best = wider
            if width_px < 0.6 * (brush_px + 2 * extra_px):
                break
    if best:
        return best
    unknown: dict[str, Any] = dict.fromkeys(
        ("mean_width_px", "max_width_px", "max_width_at", "width_error_px")
    )
    return replace(
        found, centre_lines=[[[x, y, None] for x, y, _ in line] for line in found.centre_lines], **unknown
    )


def _on_photo(shape: Shape, size: tuple[int, int]) -> tuple[Shape, list[Points]]:
    inside = (shape & shapely.box(-0.5, -0.5, size[0] - 0.5, size[1] - 0.5)).buffer(0)
    if inside.area < MIN_AREA_PX:
        raise InputError("That would leave nothing of it on the photo. To remove a finding, reject it.")
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(inside)))
    return inside, [shapely.get_coordinates(ring)[:-1].round(1) for ring in rings]


def _crack(
    rings: list[Points], size: tuple[int, int], pixels: Rgb, others: Iterable[Sequence[Path]]
) -> Finding:
    from ml.measuring.cracks import measure_cracks  # Slow to import, and the web server seldom needs it.
    from ml.measuring.regions import Region

    mask = _mask([rings], size)
    region = Region(*np.divmod(np.flatnonzero(mask), size[0]))
    return measure_cracks(pixels, mask, [region], [None], _mask([rings, *others], size))[0]


def _is_dark_line(crack: Finding, pixels: Rgb) -> bool:
    from ml.measuring.centre_lines import CentreLine
    from ml.measuring.widths import shows_dark_line

    lines = [CentreLine(np.array(line, float)[:, :2], np.zeros(0), (0, 0)) for line in crack.centre_lines]
    points, directions = (
        np.concatenate([line.points for line in lines]),
        np.concatenate([line.directions(3) for line in lines]),
    )
    return shows_dark_line(pixels, points, directions, max(4, math.ceil(0.8 * (crack.mean_width_px or 0))))


def _mask(outlines: Iterable[Sequence[Path]], size: tuple[int, int]) -> Plane:
    mask = np.zeros(size[::-1], np.uint8)
    for rings in outlines:
        cv2.fillPoly(mask, [np.round(ring).astype(np.int32) for ring in rings], 1)
    return mask.view(bool)
