"""Crack scores from several sizes of a photo: half, native where that saw anything, less for wide cracks."""

from dataclasses import replace

import cv2
import numpy as np

from ml.arrays import Plane, Rgb
from ml.catalogue import METHODS
from ml.engines import GRID_PX, Engine
from ml.measuring.regions import split
from ml.photo import halve
from ml.scoring import native_scores, score_of, window_scores
from ml.windows import Window, cells_above, covering

MIN_SIDE_PX = 32  # Of a reduced copy.
# The two looks are averaged. So a close look is taken only where the first gave a crack some chance,
# in a run of cells in one of which it gave it a fair one.
SOME_CHANCE, FAIR_CHANCE = 0.01, 0.1
CLOSE_MARGIN_PX = 32  # The first look has already seen the wider context.
WIDE_BRUSH_PX, MIN_WIDE_PX = 9, 800  # In the reduced copy.
SURE_WIDE = 0.9
MIN_ELONGATION = 5  # Length over greatest width: a core hole is wide and dark too.
OPEN_SHADE = 0.6  # An open crack is at most this bright, against the surface beside it.
_FIRST_LOOK = replace(METHODS["cracks"], tile_px=2048)  # Up to 12 megapixels then need no margins.


def crack_scores(engine: Engine, pixels: Rgb) -> Plane:
    if min(pixels.shape[:2]) < 2 * MIN_SIDE_PX:
        return native_scores(engine, pixels)
    # The first look sees twice as far and, being transposed, makes different mistakes.
    half = halve(pixels)
    first = cv2.transpose(native_scores(engine, cv2.transpose(half), _FIRST_LOOK))
    scores = np.zeros(pixels.shape[:2], np.uint8)
    windows = _windows(engine, _worth_a_look(first))
    for window, second in window_scores(engine, pixels, windows, CLOSE_MARGIN_PX):
        scores[window] = cv2.addWeighted(second, 0.5, _enlarged(first, 2, window, second.shape), 0.5, 0)
    if min(scores.shape) >= 4 * MIN_SIDE_PX:
        _add_wide(engine, halve(half), first, scores)
    return scores


def _worth_a_look(first: Plane) -> Plane:
    some, fair = (cells_above(first, score_of(chance), GRID_PX // 2) for chance in (SOME_CHANCE, FAIR_CHANCE))
    runs = cv2.connectedComponents(some.view(np.uint8))[1]
    return np.isin(runs, runs[fair])


def _windows(engine: Engine, wanted: Plane) -> list[Window]:
    tile_px = METHODS["cracks"].tile_px
    return list(covering(wanted, margin_px=CLOSE_MARGIN_PX, tile_px=tile_px, call_px=engine.call_px))


def _enlarged(reduced: Plane, reduction: int, window: Window, shape: tuple[int, ...]) -> Plane:
    """A window of a reduced copy, at the photo's size."""
    left, top = ((span.start + 0.5) / reduction - 0.5 for span in window[::-1])
    back = np.array([[1 / reduction, 0, left], [0, 1 / reduction, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(reduced, back, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _add_wide(engine: Engine, quarter: Rgb, at_half: Plane, scores: Plane) -> None:
    """All of the photo is seen at an eighth. At a quarter, only where another look saw a wide stroke."""
    wanted = _has_wide_stroke(halve(at_half), GRID_PX)
    if min(quarter.shape[:2]) >= 2 * MIN_SIDE_PX:
        eighth = halve(quarter)
        at_eighth = native_scores(engine, eighth)
        _add_sure_and_wide(eighth, at_eighth, 8, scores)
        also = _has_wide_stroke(at_eighth, GRID_PX // 2)
        wanted[: also.shape[0], : also.shape[1]] |= also
    if wanted.any():
        near = cv2.dilate(wanted.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        at_quarter = np.zeros(quarter.shape[:2], np.uint8)
        for window, seen in window_scores(engine, quarter, _windows(engine, near), CLOSE_MARGIN_PX):
            at_quarter[window] = seen
        _add_sure_and_wide(quarter, at_quarter, 4, scores)


def _has_wide_stroke(scores: Plane, cell_px: int) -> Plane:
    side = WIDE_BRUSH_PX * cell_px // GRID_PX * 2 // 3
    return cells_above(cv2.erode(scores, np.ones((side, side), np.uint8)), score_of(0.3), cell_px)


def _add_sure_and_wide(pixels: Rgb, reduced: Plane, reduction: int, scores: Plane) -> None:
    """Finer cracks show in a reduced copy too, but as thin strokes, or as bundles that are not dark."""
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (WIDE_BRUSH_PX, WIDE_BRUSH_PX))
    wide = cv2.morphologyEx((reduced > score_of(0.5)).view(np.uint8), cv2.MORPH_OPEN, brush) > 0
    if np.count_nonzero(wide) < MIN_WIDE_PX:
        return
    radii = cv2.distanceTransform(wide.view(np.uint8), cv2.DIST_L2, 3)
    kept = np.zeros_like(reduced)
    for region in split(wide):
        inside = np.s_[region.ys, region.xs]
        least_px = max(MIN_WIDE_PX, MIN_ELONGATION * (2 * radii[inside].max()) ** 2)
        if len(region.ys) < least_px or reduced[inside].mean() < score_of(SURE_WIDE):
            continue
        left, top, right, bottom = region.box
        box = np.s_[max(0, top - 8) : bottom + 8, max(0, left - 8) : right + 8]
        beside = pixels[box][(cv2.dilate(wide[box].view(np.uint8), brush) > 0) & ~wide[box]]
        if beside.size and np.median(pixels[inside]) <= OPEN_SHADE * np.median(beside):
            kept[inside] = reduced[inside]
    if kept.any():
        np.maximum(scores, _enlarged(kept, reduction, np.s_[0:, 0:], scores.shape), out=scores)
