"""What an outline, a scale and a nominal size say of one cut."""

import math
from dataclasses import dataclass, fields, replace
from typing import TypeAlias

import numpy as np
import shapely

from ml.arrays import Points, Values
from ml.errors import InputError
from ml.rebar.steel import Size
from ml.rebar.views import Place
from ml.scale import Scale
from ml.shapes import Shape, filled

Outline: TypeAlias = list[list[list[float]]]  # Rings of x, y in upright pixels, filled by the even-odd rule.

MOST_OF_NOMINAL = 1.15  # Ribs and the mill's tolerance explain no more.
LEAST_OF_NOMINAL = 0.03
POLAR_STEPS = 120
DRAWING_ERROR, DRAWING_ERROR_PX = 0.015, 0.5

CUT_OFF = "The bar is cut off by the edge of the picture. Take it again with room all round the end."


@dataclass(frozen=True)
class Figures:
    """Without a scale there is only the first. Without a nominal size there is no loss."""

    area_px: float
    area_mm2: float | None = None
    area_error_mm2: float | None = None
    equivalent_diameter_mm: float | None = None  # Of a circle with the same area.
    least_diameter_mm: float | None = None
    loss_percent: float | None = None
    loss_error_percent: float | None = None
    deepest_pit_mm: float | None = None  # Below the nominal circle.
    deepest_pit_degrees: float | None = None  # Clockwise from the top of the picture.
    radial_loss_mm: list[float] | None = None  # At `POLAR_STEPS` even angles, likewise. Ribs are negative.


FIGURE_NAMES = [field.name for field in fields(Figures) if field.name != "radial_loss_mm"]  # For tables.


def outline_of(shape: Shape) -> Outline:
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(shape)))
    return [shapely.get_coordinates(ring)[:-1].round(2).tolist() for ring in rings]


def reading_order(outlines: list[Outline]) -> list[int]:
    """Rows from the top, each from the left."""
    places = [Place.of(np.vstack(outline)) for outline in outlines]
    rows: list[list[int]] = []
    for index in sorted(range(len(places)), key=lambda index: places[index].centre[1]):
        above = places[rows[-1][-1]] if rows else None
        if not above or places[index].centre[1] - above.centre[1] > 0.6 * max(
            above.span_px, places[index].span_px
        ):
            rows.append([])
        rows[-1].append(index)
    return [index for row in rows for index in sorted(row, key=lambda index: places[index].centre[0])]


def drawing_error(outline: Outline) -> float:
    """An allowance for an outline that a person drew or changed, as a share of its area."""
    shape = filled(outline)
    return math.hypot(DRAWING_ERROR, DRAWING_ERROR_PX * shape.length / shape.area)


def loss_percent(area_mm2: float, size: Size) -> float:
    return 100 * (1 - area_mm2 / size.area_mm2)


def measure(outline: Outline, outline_error: float, scale: Scale | None, size: Size | None) -> Figures:
    """`outline_error` is a share of the area. An area that no such bar could have raises `InputError`."""
    figures = Figures(round(filled(outline).area, 1))
    if scale is None:
        return figures
    steel = _in_millimetres(outline, scale)
    area_mm2 = round(steel.area, 2)  # Now, so that a loss can be checked from the area beside it.
    error_mm2 = round(area_mm2 * math.hypot(outline_error, 2 * scale.relative_error), 2)
    if size:
        _check_is_possible(area_mm2, size)
    centre = _centre_as_rolled(steel, size)
    radii = _steel_along_rays(steel, centre)
    least_mm = min(shapely.minimum_width(steel).length, (radii + np.roll(radii, len(radii) // 2)).min())
    figures = replace(
        figures,
        area_mm2=area_mm2,
        area_error_mm2=error_mm2,
        equivalent_diameter_mm=round(2 * math.sqrt(area_mm2 / math.pi), 2),
        least_diameter_mm=round(float(least_mm), 2),
    )
    if size is None:
        return figures
    middle = shapely.Point(centre)
    across, down = np.diff(shapely.get_coordinates(shapely.shortest_line(middle, steel.boundary)), axis=0)[0]
    side = 1 if steel.contains(middle) else -1  # The attack may have passed the centre.
    return replace(
        figures,
        loss_percent=round(loss_percent(area_mm2, size), 2),
        loss_error_percent=round(100 * error_mm2 / size.area_mm2, 2),
        deepest_pit_mm=round(max(0, size.diameter_mm / 2 - side * math.hypot(across, down)), 2),
        deepest_pit_degrees=round(math.degrees(math.atan2(side * across, -side * down))) % 360,
        radial_loss_mm=(size.diameter_mm / 2 - radii[:: len(radii) // POLAR_STEPS]).round(2).tolist(),
    )


def _check_is_possible(area_mm2: float, size: Size) -> None:
    if area_mm2 > MOST_OF_NOMINAL * size.area_mm2:
        raise InputError(
            f"The area is far above the nominal area of a {size.name} bar, so the scale, the nominal size "
            "or the outline is wrong."
        )
    if area_mm2 < LEAST_OF_NOMINAL * size.area_mm2:
        raise InputError(
            f"The area is a tiny part of the nominal area of a {size.name} bar, so the scale or the nominal "
            "size is wrong, or this is no bar."
        )


def _in_millimetres(outline: Outline, scale: Scale) -> Shape:
    """As seen square-on, and turned so that the top of the picture is still at the top."""
    rings = [np.array(ring, np.float64) for ring in outline]
    if not scale.covers(np.vstack(rings)):
        raise InputError("The end lies beyond the reach of the marker's scale. Put it beside the marker.")
    middle, above = scale.to_mm(rings[0].mean(axis=0) - np.array([(0, 0), (0, 1)]))
    x, y = (above - middle) / np.linalg.norm(above - middle)
    return filled([(scale.to_mm(ring) - middle) @ np.array([[-y, -x], [x, -y]]) for ring in rings])


def _centre_as_rolled(steel: Shape, size: Size | None) -> Points:
    """The centre of the circle on which most of the edge lies. The centroid would drift away from a pit."""
    edge = shapely.get_exterior_ring(max(shapely.get_parts(steel), key=lambda part: part.area))
    points = shapely.get_coordinates(edge.interpolate(np.arange(120) / 120, normalized=True))
    radius = shapely.minimum_bounding_radius(steel)
    largest = 1.03 * size.diameter_mm / 2 if size else 1.1 * radius
    centre = shapely.get_coordinates(shapely.minimum_bounding_circle(steel).centroid)[0]
    grid = np.mgrid[-1:1:15j, -1:1:15j].reshape(2, -1).T
    for reach, tolerance in ((0.35, 0.05), (0.06, 0.025), (0.01, 0.015)):
        tried = centre + grid * reach * radius
        distances = np.hypot(*(points.T[:, None] - tried.T[..., None]))
        fitted = np.minimum(np.quantile(distances, 0.7, axis=1, keepdims=True), largest)
        off = (distances - fitted) / radius
        # Steel may lie any distance inside the circle, but outside it only by the height of a rib.
        misfit = 1 - np.exp(-((off / tolerance) ** 2)) + 0.3 * abs(off) + 5 * (off - 0.2).clip(0)
        centre = tried[misfit.mean(axis=1).argmin()]
    return centre


def _steel_along_rays(steel: Shape, centre: Points) -> Values:
    """The length of steel on each ray from the centre, at every degree clockwise from the top."""
    angles = np.radians(np.arange(360) + 1e-6)[:, None]
    x, y = np.sin(angles), -np.cos(angles)
    lengths = np.zeros(360)
    for ring in shapely.get_rings(shapely.get_parts(shapely.orient_polygons(steel))):
        points = shapely.get_coordinates(ring) - centre
        aside = x * points[:, 1] - y * points[:, 0]
        rays, sides = np.nonzero((aside[:, :-1] < 0) != (aside[:, 1:] < 0))
        before, after = aside[rays, sides], aside[rays, sides + 1]
        crossing = points[sides] + (points[sides + 1] - points[sides]) * (before / (before - after))[:, None]
        distances = (crossing[:, 0] * x[rays, 0] + crossing[:, 1] * y[rays, 0]).clip(0)
        np.add.at(
            lengths, rays, distances * np.sign(after - before)
        )  # Leaving adds, and entering takes away.
    return lengths
