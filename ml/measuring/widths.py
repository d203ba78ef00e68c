"""Crack width from the grey levels across the crack. A mask's width is only a labeller's brush.

Blur spreads a hairline but keeps its total darkness, so a narrow crack's width is the integral of
darkness across it. A crack wide enough to show its own floor need not be black inside, so its width
is read at half depth instead. `benchmarks/widths.py` checks both against gauge readings.
"""

from dataclasses import dataclass

import numpy as np

from ml.arrays import Plane, Points, Rgb, Values
from ml.measuring.centre_lines import CentreLine

MIN_REACH_PX = 15  # A profile runs this far each way, doubled as often as a wide crack needs.
MIN_DEPTH = 0.04  # A dip shallower than this share of the surface's level is no dark line.
_LUMA = np.float32([0.299, 0.587, 0.114])
_CHUNK_SAMPLES = 500_000


@dataclass(frozen=True)
class WidthModel:
    gamma: float = 1.5  # Undoes part of a camera's tone curve.
    cut: float = 0.25  # The integral stops where darkness falls to this share of its peak.
    hairline_depth: float = 1.02  # The integral per pixel of width.
    error_px: float = 0.4  # With the next, the bound that nine gauge readings in ten fall within.
    error_share: float = 0.12

    def error_of(self, width_px: float | Values) -> Values:
        return np.asarray(self.error_px + self.error_share * width_px)


WIDTH_MODEL = WidthModel()


def widths_along(pixels: Rgb, line: CentreLine) -> Values:
    """The width at each station: NaN where no dark line shows, as in a crack filled with lime."""
    widths = np.empty(len(line.points))
    directions = line.directions
    doublings = np.ceil(np.log2(np.maximum(1, 2.2 * line.radii_px / MIN_REACH_PX))).astype(int)
    for doubling in np.unique(doublings):
        reach_px = MIN_REACH_PX << doubling
        (stations,) = np.nonzero(doublings == doubling)
        for part in np.array_split(stations, 1 + len(stations) * reach_px * 6 // _CHUNK_SAMPLES):
            profiles = _profiles(pixels, line.points[part], directions[part], reach_px)
            widths[part] = profile_widths(profiles, np.maximum(3, line.radii_px[part]))
    return widths


def profile_widths(profiles: Plane, search_px: float | Values, model: WidthModel = WIDTH_MODEL) -> Values:
    """Widths from rows of grey levels one pixel apart, each with a crack within `search_px` of its middle."""
    light = (np.maximum(profiles, 1) / 255) ** model.gamma
    count = light.shape[1]
    rows, position = np.arange(len(light)), np.arange(count)
    near_middle = np.abs(position - count // 2) <= np.reshape(search_px, (-1, 1))
    darkest = np.where(near_middle, light, np.inf).argmin(axis=1)[:, None]

    # Each side has its own surface level, because cracks often bound a stain or a shadow.
    flank = count // 4 + 1
    left, right = (np.median(side, axis=1, keepdims=True) for side in (light[:, :flank], light[:, -flank:]))
    surface = left + (right - left) * np.clip((position - darkest) / 4 + 0.5, 0, 1)
    darkness = 1 - light / surface
    depth = darkness[rows, darkest[:, 0]]

    def dip(share: float) -> tuple[Values, Values, Values]:
        """The samples just outside the dip at this share of its depth, and its width there."""
        level = share * depth
        outside = darkness <= level[:, None]
        before = np.where(outside & (position < darkest), position, 0).max(axis=1).clip(max=count - 2)
        after = np.where(outside & (position > darkest), position, count - 1).min(axis=1).clip(min=1)
        width = (after - before - 2).astype(np.float64)
        for outer, inner in ((before, before + 1), (after, after - 1)):
            rise = np.maximum(darkness[rows, inner] - darkness[rows, outer], 1e-6)
            width += np.clip((darkness[rows, inner] - level) / rise, 0, 1)
        return before, after, width

    before, after, at_foot = dip(model.cut)
    inside = (position > before[:, None]) & (position < after[:, None])
    by_darkness = (darkness * inside).sum(axis=1) / model.hairline_depth
    at_half_depth = dip(0.5)[2]
    # A blurred hairline is a bell, which at 80% of its depth is 0.4 as wide as at its foot.
    flatness = dip(0.8)[2] / np.maximum(at_foot, 0.1)
    shows_floor = np.clip((flatness - 0.42) / 0.12, 0, 1) * np.clip(at_half_depth - 3, 0, 1)
    widths = by_darkness + shows_floor * (at_half_depth - by_darkness)
    return np.where(depth >= MIN_DEPTH, widths, np.nan)


def _profiles(pixels: Rgb, points: Points, directions: Points, reach_px: int) -> Plane:
    """Grey levels across the crack at each point, averaged over three pixels along it."""
    across = np.arange(-reach_px, reach_px + 1, dtype=np.float32)[None, :, None]
    along = np.float32([-1, 0, 1])[None, None, :]
    (x, y), (dx, dy) = (np.float32(values.T[:, :, None, None]) for values in (points, directions))
    height, width = pixels.shape[:2]
    xs = np.clip(x + along * dx - across * dy, 0, width - 1)
    ys = np.clip(y + along * dy + across * dx, 0, height - 1)
    left, top = xs.astype(np.intp), ys.astype(np.intp)
    right, bottom = np.minimum(left + 1, width - 1), np.minimum(top + 1, height - 1)
    flat = pixels.reshape(-1, 3)
    # Interpolated here: OpenCV's `remap` stops at 32,767 pixels a side, and SciPy's needs a grey copy.
    a, b, c, d = (
        flat.take(row * width + column, axis=0) @ _LUMA for row in (top, bottom) for column in (left, right)
    )
    upper, lower = a + (b - a) * (xs - left), c + (d - c) * (xs - left)
    return np.asarray((upper + (lower - upper) * (ys - top)).mean(axis=2))
