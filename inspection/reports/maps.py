"""Maps for reports, drawn from the offline basemap. No tile server learns where a structure is."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
import shapely
from PIL import Image, ImageColor

from assets.mapping.basemap import lines_of
from inspection.reports.house_style import scale_bar
from ml.arrays import Points, Rgb

WIDTH_PX, HEIGHT_PX = 1500, 860
KM_PER_DEGREE = 111.2
LOCATOR_KM, PLAN_KM = 150, 0.05  # The least height of each map.
FINE_BELOW_DEGREES = 25
SITE_KM = 3  # A photo that says it was taken further from the rest is left off the plan.
SEA, LAND, INK, ACCENT = "#d3e4f3", "#f6f4ee", "#16212e", "#1a62c0"
FILLS = {"land": LAND, "lakes": SEA}
STROKES = {
    "land": "#8fb0cc",
    "lakes": "#8fb0cc",
    "rivers": "#a3c4e0",
    "states": "#c9c2b4",
    "borders": "#8d8574",
}
CONDITION_COLOURS = ("#a9b3c0", "#1f8449", "#f0b429", "#c2311a")  # Not rated, good, fair and poor.


@dataclass(frozen=True)
class View:
    """Equirectangular, with north up and the scale true at its middle."""

    longitude: float
    latitude: float
    degrees_per_px: float  # Of latitude.

    @classmethod
    def around(cls, points: Points, least_km: float) -> Self:
        """Points on both sides of the 180th meridian are kept together if that makes a smaller map."""
        eastward = np.column_stack([points[:, 0] % 360, points[:, 1]])
        if np.ptp(eastward[:, 0]) < np.ptp(points[:, 0]) - 1:
            points = eastward
        (longitude, latitude), (wide, high) = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0)
        needed = 1.15 * max(wide * _squeeze(latitude) / WIDTH_PX, high / HEIGHT_PX)
        return cls(longitude, latitude, max(needed, least_km / KM_PER_DEGREE / HEIGHT_PX))

    @property
    def across_km(self) -> float:
        return WIDTH_PX * self.degrees_per_px * KM_PER_DEGREE

    def to_pixels(self, points: Points) -> Points:
        offsets = (points - (self.longitude, self.latitude)) * (_squeeze(self.latitude), -1)
        return offsets / self.degrees_per_px + (WIDTH_PX / 2, HEIGHT_PX / 2)

    def places(self, points: Points) -> Any:
        """Whole pixels, for points that lie within half a turn of the middle."""
        turns = np.round((points[:, :1] - self.longitude) / 360)
        return self.to_pixels(points - turns * (360, 0)).round().astype(np.int32)


def locator(position: list[float], units: str, file: Path) -> dict[str, Any]:
    """The region, with this longitude and latitude at its very middle."""
    view = View.around(np.array([position]), LOCATOR_KM)
    _save(_basemap(view), file)
    return scale_bar(view.across_km, "km", units)


def site_plan(site: dict[str, Any], units: str, file: Path) -> dict[str, Any] | None:
    """The structure, and where its photos were taken. None if there is only a point to draw."""
    lines = [np.array(part) for part in site["line"] or []]
    structure = np.concatenate([np.array([site["position"]]), *lines])
    cameras = np.array(site["cameras"]).reshape(-1, 2)
    reach = shapely.multipoints(structure).envelope.buffer(SITE_KM / KM_PER_DEGREE)
    near = cameras[shapely.contains_xy(reach, *cameras.T)]
    if not (lines or len(near)):
        return None
    view = View.around(np.concatenate([structure, near]), PLAN_KM)
    canvas = _blank(LAND)
    cv2.polylines(canvas, [view.places(line) for line in lines], False, _rgb(INK), 7, cv2.LINE_AA)
    for point in view.places(near).tolist():
        cv2.circle(canvas, point, 8, _rgb(ACCENT), cv2.FILLED, cv2.LINE_AA)
    cv2.circle(canvas, view.places(structure)[0].tolist(), 16, _rgb(INK), 5, cv2.LINE_AA)
    _save(canvas, file)
    return scale_bar(1000 * view.across_km, "m", units) | {"near": len(near), "far": len(cameras) - len(near)}


def register_map(points: Points, conditions: Any, units: str, file: Path) -> dict[str, Any]:
    """A dot for each structure. `conditions` index `CONDITION_COLOURS`, and the worse is drawn on top."""
    view = View.around(points, LOCATOR_KM / 3)
    canvas, places = _basemap(view), view.places(points)
    side_px = 17 if len(points) < 500 else 7 if len(points) < 20_000 else 3
    dot = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side_px, side_px))
    for code, colour in enumerate(CONDITION_COLOURS):
        columns, rows = places[conditions == code].T
        marked = np.zeros(canvas.shape[:2], np.uint8)
        marked[rows, columns] = 1
        canvas[cv2.dilate(marked, dot) > 0] = _rgb(colour)
    _save(canvas, file)
    return scale_bar(view.across_km, "km", units)


def _basemap(view: View) -> Rgb:
    canvas, fine = _blank(SEA), HEIGHT_PX * view.degrees_per_px < FINE_BELOW_DEGREES
    for layer, stroke in STROKES.items():
        if layer == "rivers" and not fine:
            continue
        fill = FILLS.get(layer)
        for shape in _in_view(view, layer, fine):
            rings = [shape.exterior, *shape.interiors] if fill else [shape]
            paths = [shapely.get_coordinates(ring).round().astype(np.int32) for ring in rings]
            if fill:
                cv2.fillPoly(canvas, paths, _rgb(fill))
            cv2.polylines(canvas, paths, False, _rgb(stroke), 2 if fine else 1, cv2.LINE_AA)
    return canvas


def _in_view(view: View, layer: str, fine: bool) -> list[Any]:
    """In pixels, and cut just outside the picture."""
    (lines, boxes), closed = _layer(layer, fine), layer in FILLS
    parts = []
    for turn in np.array([[-360, 0], [0, 0], [360, 0]]):
        (left, bottom), (right, top) = (view.to_pixels(corner + turn).T for corner in np.hsplit(boxes, 2))
        for index in np.flatnonzero((right > 0) & (left < WIDTH_PX) & (bottom > 0) & (top < HEIGHT_PX)):
            shape = (shapely.polygons if closed else shapely.linestrings)(view.to_pixels(lines[index] + turn))
            parts += list(shapely.get_parts(shapely.make_valid(shape)))
    cut = shapely.get_parts(
        [shapely.clip_by_rect(part, -9, -9, WIDTH_PX + 9, HEIGHT_PX + 9) for part in parts] or None
    )
    return [part for part in cut if part.geom_type == ("Polygon" if closed else "LineString") and part.length]


@cache
def _layer(layer: str, fine: bool) -> tuple[list[Points], Points]:
    """Its lines, and the west, south, east and north of each."""
    lines = [line for line in lines_of(layer, fine=fine) if len(line) > (3 if layer in FILLS else 1)]
    points, starts = np.concatenate(lines), np.cumsum([0, *map(len, lines[:-1])])
    return lines, np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])


def _squeeze(latitude: float) -> float:
    return max(math.cos(math.radians(latitude)), 1e-3)


def _rgb(colour: str) -> tuple[int, ...]:
    return ImageColor.getrgb(colour)


def _blank(colour: str) -> Rgb:
    return np.full((HEIGHT_PX, WIDTH_PX, 3), _rgb(colour), np.uint8)


def _save(canvas: Rgb, file: Path) -> None:
    Image.fromarray(canvas).save(file, compress_level=1)  # Typst compresses it again.
