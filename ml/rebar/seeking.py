"""Where in a picture there may be cut ends, whatever their size."""

import math

import cv2
import numpy as np
from scipy.special import expit

from ml.engines import GRID_PX, Engine
from ml.rebar.views import CORE_SHARE, FOUND_SPAN_PX, Place, Pyramid, View

FINEST_PIXELS = 720**2  # The largest copy that is searched.
SHRINK = 2.3  # From one copy to the next. An end is at a good size in at least two.
COARSEST_SIDE_PX = 130
CORE_CHANCE = 0.35


def seek(engine: Engine, pyramid: Pyramid) -> list[Place]:
    """The likeliest first. Some are false, and one end may be listed at several sizes."""
    height, width = pyramid.levels[0].shape[:2]
    step_px = max(1.0, math.sqrt(height * width / FINEST_PIXELS))
    scored = _cores(engine, pyramid.whole(step_px))
    while min(height, width) / step_px > COARSEST_SIDE_PX:
        step_px *= SHRINK
        scored += _cores(engine, pyramid.whole(step_px))
    places: list[Place] = []
    for _, place in sorted(scored, key=lambda each: -each[0]):
        if not any(place.is_near(other, 0.25) for other in places):
            places.append(place)
    return places


def _cores(engine: Engine, view: View) -> list[tuple[float, Place]]:
    height, width = view.pixels.shape[:2]
    padded = cv2.copyMakeBorder(view.pixels, 0, -height % GRID_PX, 0, -width % GRID_PX, cv2.BORDER_CONSTANT)
    logits = engine.logits(padded)[0, :height, :width]
    is_core = (logits > math.log(CORE_CHANCE / (1 - CORE_CHANCE))).view(np.uint8)
    _, labels, boxes, centres = cv2.connectedComponentsWithStats(is_core)
    found = []
    for index, (left, top, across, down, area) in enumerate(boxes[1:].tolist(), 1):
        span_px = 2 * math.sqrt(area / math.pi) / CORE_SHARE
        if span_px >= 0.8 * FOUND_SPAN_PX[0]:
            box = np.s_[top : top + down, left : left + across]
            chance = float(expit(logits[box][labels[box] == index]).mean())
            found.append((chance, Place(view.to_picture(centres[index]), span_px * view.step_px)))
    return found
