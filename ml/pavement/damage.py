"""The size of a frame's damage on the road, and the asphalt condition index of JTG 5210."""

from typing import Any

import cv2
import numpy as np

from ml.pavement.area import RoadArea
from ml.pavement.kinds import CRACKED, NETWORKED

STANDARD = "JTG 5210"
LINE_WIDTH_M, RUT_WIDTH_M = 0.2, 0.4  # What a metre of each counts as.
HEAVY_POTHOLE_M2, PATCH_WEIGHT = 0.1, 0.1
_WEIGHTS = {  # Light, medium and heavy. Only alligator cracking has a medium, so for the others it is heavy.
    "transverse": (0.6, 1.0, 1.0),
    "longitudinal": (0.6, 1.0, 1.0),
    "block": (0.6, 0.8, 0.8),
    "alligator": (0.6, 0.8, 1.0),
}


def traced(cracks: list[dict[str, Any]], area: RoadArea) -> tuple[float, float]:
    """The length of the cracks in metres, and the square metres of the hull around them all."""
    lines = [area.on_road(np.array(line)) for crack in cracks for line in crack["lines"]]
    if not lines:
        return 0, 0
    length_m = sum(float(np.linalg.norm(np.diff(line, axis=0), axis=1).sum()) for line in lines)
    hull_m2 = cv2.contourArea(cv2.convexHull(np.concatenate(lines).astype(np.float32)))
    least_m2 = min(LINE_WIDTH_M * length_m, (area.width_m or 0) * (area.length_m or 0))
    return round(length_m, 2), round(max(hull_m2, least_m2), 2)


def sized(kind: str | None, length_m: float, area_m2: float, area: RoadArea) -> tuple[float, float]:
    """A length for a single crack, or an area for a network, from what was `traced`.

    Where nothing was, a crack is taken to cross the road area, and a network to cover half of it.
    """
    assert area.width_m and area.length_m
    if kind in NETWORKED:
        return 0, area_m2 or area.width_m * area.length_m / 2
    if kind in CRACKED:
        return length_m or (area.width_m if kind == "transverse" else area.length_m), 0
    return 0, 0


def weight(kind: str | None, severity: str) -> float:
    """What no inspector has graded is heavy: a crack that a moving camera resolves is seldom under 3 mm."""
    return _WEIGHTS.get(kind or "", (0, 0, 0))[{"light": 0, "medium": 1}.get(severity, 2)]


def index(damaged_percent: float) -> float:
    return max(0.0, 100 - 15 * damaged_percent**0.412)
