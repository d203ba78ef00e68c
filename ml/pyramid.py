"""Crack scores from several sizes of one photo: native, half for a second look, smaller for wide cracks."""

import cv2
import numpy as np

from ml.arrays import Plane, Rgb
from ml.engines import Engine
from ml.measuring.regions import split
from ml.photo import halve
from ml.scoring import native_scores, score_of

MIN_SIDE_PX = 32  # Of a reduced copy.
WIDE_REDUCTIONS = (4, 8)
WIDE_BRUSH_PX, MIN_WIDE_PX = 9, 800  # In the reduced copy.
SURE_WIDE = 0.9
MIN_ELONGATION = 5  # Length over greatest width: a core hole is wide and dark too.
OPEN_SHADE = 0.6  # An open crack is at most this bright, against the surface beside it.


def crack_scores(engine: Engine, pixels: Rgb) -> Plane:
    scores = native_scores(engine, pixels)
    if min(scores.shape) < 2 * MIN_SIDE_PX:
        return scores
    # The second look sees twice as far and, being transposed, makes different mistakes.
    small = halve(pixels)
    second = cv2.transpose(native_scores(engine, cv2.transpose(small)))
    covered, enlarged = _enlarged(second, 2, scores)
    cv2.addWeighted(covered, 0.5, enlarged, 0.5, 0, dst=enlarged)
    covered[:] = enlarged
    for reduction in WIDE_REDUCTIONS:
        if min(scores.shape) < reduction * MIN_SIDE_PX:
            break
        small = halve(small)
        if (wide := _sure_and_wide(small, native_scores(engine, small))).any():
            covered, enlarged = _enlarged(wide, reduction, scores)
            np.maximum(covered, enlarged, out=covered)
    return scores


def _enlarged(reduced: Plane, reduction: int, scores: Plane) -> tuple[Plane, Plane]:
    """The part of `scores` that a reduced copy covers (halving drops an odd row), and it at that size."""
    enlarged = cv2.resize(reduced, None, fx=reduction, fy=reduction)
    return scores[: enlarged.shape[0], : enlarged.shape[1]], enlarged


def _sure_and_wide(pixels: Rgb, scores: Plane) -> Plane:
    """Finer cracks show in a reduced copy too, but as thin strokes, or as bundles that are not dark."""
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (WIDE_BRUSH_PX, WIDE_BRUSH_PX))
    wide = cv2.morphologyEx((scores > score_of(0.5)).view(np.uint8), cv2.MORPH_OPEN, brush) > 0
    radii = cv2.distanceTransform(wide.view(np.uint8), cv2.DIST_L2, 3)
    kept = np.zeros_like(scores)
    for region in split(wide):
        inside = np.s_[region.ys, region.xs]
        least_px = max(MIN_WIDE_PX, MIN_ELONGATION * (2 * radii[inside].max()) ** 2)
        if len(region.ys) < least_px or scores[inside].mean() < score_of(SURE_WIDE):
            continue
        left, top, right, bottom = region.box
        box = np.s_[max(0, top - 8) : bottom + 8, max(0, left - 8) : right + 8]
        beside = pixels[box][(cv2.dilate(wide[box].view(np.uint8), brush) > 0) & ~wide[box]]
        if beside.size and np.median(pixels[inside]) <= OPEN_SHADE * np.median(beside):
            kept[inside] = scores[inside]
    return kept
