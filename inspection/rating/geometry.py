"""How much of a surface findings cover, in millimetres on that surface."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from inspection.models import ConditionState, Finding
from ml.arrays import Points
from ml.scale import Scale
from ml.shapes import filled

STRAIGHTENING = 0.05  # Of a strip's width. Finer zigzags in a crack add time and no area.


def across_mm(finding: Finding, scale: Scale) -> float:
    """The greatest distance between two points of its outline."""
    points = _on_surface([point for ring in finding.outline for point in ring], scale)
    hull = shapely.get_coordinates(shapely.multipoints(points).convex_hull)
    return float(np.linalg.norm(hull[:, None] - hull, axis=2).max())


def extents(rated: list[tuple[Finding, int]], scale: Scale, strip_mm: float) -> dict[str, list[float]]:
    """What one photo's findings cover in each state, with an overlap counted once, at its worst.

    `m2` is an area. `m` is a length of an element that runs from side to side of the photo.
    """
    x, y = rated[0][0].box[:2]
    start, end = _on_surface([[x, y], [x + 1, y]], scale)
    sideways = (end - start) / np.linalg.norm(end - start)
    areas, spans = [], []
    for finding, state in rated:
        shape = _footprint(finding, scale, strip_mm)
        if not shape.is_empty:
            along = shapely.get_coordinates(shape) @ sideways
            areas.append((shape, state))
            spans.append((shapely.box(along.min(), 0, along.max(), 1), state))
    return {"m2": [mm2 / 1e6 for mm2 in _by_state(areas)], "m": [mm / 1e3 for mm in _by_state(spans)]}


def _by_state(shapes: list[tuple[BaseGeometry, int]]) -> list[float]:
    covered: BaseGeometry = shapely.Polygon()
    areas = [0.0] * len(ConditionState)
    for state in sorted({state for _, state in shapes}, reverse=True):
        before = covered.area
        covered = shapely.union_all([covered, *(shape for shape, its in shapes if its == state)])
        areas[state - 1] = max(0, round(covered.area - before, 3))
    return areas


def _footprint(finding: Finding, scale: Scale, strip_mm: float) -> BaseGeometry:
    if lines := [line for line in finding.centre_lines if len(line) > 1]:
        paths = [shapely.LineString(_on_surface([station[:2] for station in line], scale)) for line in lines]
        straight = shapely.simplify(paths, STRAIGHTENING * strip_mm, preserve_topology=False)
        return shapely.union_all(shapely.buffer(straight, strip_mm / 2, quad_segs=3, cap_style="flat"))
    return filled(_on_surface(ring, scale) for ring in finding.outline)


def _on_surface(points_px: list[list[float]], scale: Scale) -> Points:
    return scale.to_mm(np.array(points_px, np.float64))
