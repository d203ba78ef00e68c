"""Telling that the picture stands still, and matching its stops to a track's."""

import cv2
import numpy as np
from scipy.signal import correlate

from ml.arrays import Plane, Rgb
from ml.pavement.area import RoadArea
from ml.pavement.planning import Plan
from ml.photo import resize

LOOK_EVERY_S = 0.5
_SIZE, _CELLS = (256, 96), (16, 6)
_STANDING_M_S, _MIN_STOPPED_S, _MIN_AGREEMENT = 0.7, 3, 0.6
_MAX_SPAN_S = 24 * 3600


def texture(pixels: Rgb, area: RoadArea) -> Plane:
    grey = resize(cv2.cvtColor(area.cut(pixels)[0], cv2.COLOR_RGB2GRAY), *_SIZE).astype(np.float32)
    return cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 3)


def is_same(first: Plane, second: Plane) -> bool:
    """Nearly everywhere: a lane line looks the same from a moving vehicle too, but the asphalt does not."""
    both, of_first, of_second = (
        cv2.resize(product, _CELLS, interpolation=cv2.INTER_AREA)
        for product in (first * second, first * first, second * second)
    )
    return bool((both > 0.75 * np.sqrt(of_first * of_second)).mean() > 0.75)


def suggest_offset(plan: Plan, stood_s: list[float]) -> float | None:
    """The offset at which the track stops when the picture does, if it is clearly better than the plan's."""
    journey = plan.journey
    if not journey or len(stood_s) * LOOK_EVERY_S < _MIN_STOPPED_S:
        return None
    if max(journey.duration_s, plan.duration_s) > _MAX_SPAN_S:
        return None
    filmed = np.zeros(int(max(plan.duration_s, *stood_s) / LOOK_EVERY_S) + 1)
    filmed[(np.array(stood_s).clip(0) / LOOK_EVERY_S).astype(int)] = 1
    times = np.arange(journey.times[0], journey.times[-1] + LOOK_EVERY_S, LOOK_EVERY_S) + LOOK_EVERY_S / 2
    tracked = ((journey.speeds_m_s(times, 2) < _STANDING_M_S) & journey.covers(times)).astype(float)
    both, in_view = (correlate(tracked, each).round() for each in (filmed, np.ones_like(filmed)))
    agreement = both / (filmed.sum() + in_view - both)
    offsets = journey.times[0] + (np.arange(len(both)) - len(filmed) + 1) * LOOK_EVERY_S
    if agreement.max() < _MIN_AGREEMENT or filmed.mean() > 0.9:
        return None
    best = offsets[agreement >= agreement.max() - 0.02]
    nearest = best[np.abs(best - plan.offset_s).argmin()]
    suggested = float(np.median(best[np.abs(best - nearest) < 5]))
    return round(suggested, 1) if abs(suggested - plan.offset_s) > 1 else None
