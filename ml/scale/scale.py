"""The size of a photo's pixels on the surface, with or without perspective."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ml.arrays import Points, Values
from ml.errors import InputError

SOURCES = {
    "given": "Typed value",
    "two_points": "Two points and a known length",
    "marker": "Marker sheet",
    "distance": "Typed distance and the camera's data",
    "laser": "Drone laser range",
    "geotiff": "GeoTIFF pixel size",
    "inherited": "Inherited from a matching photo",
}

MM_PER_PX_RANGE = (0.0001, 1000.0)  # From a microscope to a satellite.


@dataclass(frozen=True)
class Scale:
    mm_per_px: float  # With a homography, the value at the marker.
    source: str
    relative_error: float  # Nine scales in ten should be within this share of the truth.
    homography: list[list[float]] | None = None  # Upright pixels to millimetres on the surface.

    def __post_init__(self) -> None:
        least, most = MM_PER_PX_RANGE
        if not least <= self.mm_per_px <= most:
            raise InputError(
                f"A scale must be from {least:g} to {most:g} mm per pixel, not {self.mm_per_px:g}."
            )

    def as_json(self) -> dict[str, Any]:
        return dict(vars(self))

    def covers(self, points: Points) -> bool:
        """Whether the points are on the surface's side of its horizon."""
        return self.homography is None or bool((self._depth(points) > 0).all())

    def stretch(self, points: Points, directions: Points) -> tuple[Values, Values]:
        """Millimetres per pixel along, and across, a line through each point."""
        unit = directions / np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-9)
        unit[~unit.any(axis=1)] = (1, 0)
        along = np.linalg.norm(self.to_mm(points + unit / 2) - self.to_mm(points - unit / 2), axis=1)
        return along, self.mm2_per_px(points) / along

    def mm2_per_px(self, points: Points) -> Values:
        if self.homography is None:
            return np.full(len(points), self.mm_per_px**2)
        return np.asarray(np.abs(np.linalg.det(self.homography) / self._depth(points) ** 3))

    def mm2_per_px_within(self, rings: list[list[list[float]]]) -> float:
        """The mean over the inside of an outline."""
        if self.homography is None:
            return self.mm_per_px**2
        polygons = [np.array(ring, np.float64) for ring in rings]
        area_px, area_mm2 = (
            abs(sum(cv2.contourArea(ring.astype(np.float32), oriented=True) for ring in outline))
            for outline in (polygons, map(self.to_mm, polygons))
        )
        return area_mm2 / area_px if area_px else float(self.mm2_per_px(polygons[0]).mean())

    def _depth(self, points: Points) -> Values:
        row = np.array(self.homography)[2]
        return np.asarray(points @ row[:2] + row[2])

    def to_mm(self, points: Points) -> Points:
        if self.homography is None:
            return points * self.mm_per_px
        return cv2.perspectiveTransform(points[None], np.array(self.homography))[0]
