"""A finding's outline as a shape that a person can draw, add to, cut and split, and its measurement anew."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import TypeAlias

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
) -> Finding:
    """In a photo of this width and height, whose pixels are read only for a crack."""
    from ml.measuring.cracks import measure_cracks  # Slow to import, and the web server seldom needs it.
    from ml.measuring.regions import Region

    width, height = size
    inside = (shape & shapely.box(-0.5, -0.5, width - 0.5, height - 0.5)).buffer(0)
    if inside.area < MIN_AREA_PX:
        raise InputError("That would leave nothing of it on the photo. To remove a finding, reject it.")
    rings = [
        shapely.get_coordinates(ring)[:-1].round(1)
        for ring in shapely.get_rings(shapely.get_parts(shapely.orient_polygons(inside)))
    ]
    if kind != Kind.CRACK:
        box = [round(edge + 0.5) for edge in inside.bounds]
        return Finding(kind, None, box, round(inside.area), [ring.tolist() for ring in rings])
    if inside.area > MAX_CRACK_PX:
        raise InputError("This is too large to measure as a crack.")
    mask = _mask([rings], size)
    region = Region(*np.divmod(np.flatnonzero(mask), width))
    return measure_cracks(read(), mask, [region], [None], _mask([rings, *other_cracks], size))[0]


def _mask(outlines: Iterable[Sequence[Path]], size: tuple[int, int]) -> Plane:
    mask = np.zeros(size[::-1], np.uint8)
    for rings in outlines:
        cv2.fillPoly(mask, [np.round(ring).astype(np.int32) for ring in rings], 1)
    return mask.view(bool)
