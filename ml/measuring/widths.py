"""Crack width from the grey levels across the crack. A mask's width is only a labeller's brush.

Blur spreads a hairline but keeps its total darkness, so a narrow crack's width is the integral of
darkness across it. A crack wide enough to show its own floor need not be black inside, so its width
is read at half depth instead. `benchmarks/widths.py` checks both against gauge readings.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ml.arrays import Plane, Points, Rgb, Values
from ml.measuring.centre_lines import CentreLine, smoothed

MIN_REACH_PX = 15  # A profile runs this far each way, doubled as often as a wide crack needs.
MIN_DEPTH = 0.04  # A dip shallower than this share of the surface's level is no dark line.
MIN_DEPTH_TO_FOLLOW = 0.25  # Below this, following the darkest point would trace the grain.
MIN_DARKEST_SHARE = 0.65  # Of a drawn line's stations. With no crack, it is a third.
MEDIAN_STATIONS = 9  # About 20 pixels of crack stand behind each width.
_REMAP_LIMIT = 32_767  # Pixels a side, in OpenCV.
_CHUNK_SAMPLES = 100_000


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


def widths_along(pixels: Rgb, lines: list[CentreLine]) -> list[tuple[CentreLine, Values]]:
    """Each line moved onto the middle of the dark line, and the width at each of its stations.

    A width is NaN where no dark line shows, as under lime.
    """
    if not lines:
        return []
    points = np.concatenate([line.points for line in lines])
    directions = np.concatenate([line.directions(over=2) for line in lines])
    radii_px = np.concatenate([line.radii_px for line in lines])
    widths, offsets = np.empty((2, len(points)))
    doublings = np.ceil(np.log2(np.maximum(1, 2.2 * radii_px / MIN_REACH_PX))).astype(int)
    for doubling in np.unique(doublings):
        reach_px = MIN_REACH_PX << doubling
        (stations,) = np.nonzero(doublings == doubling)
        for part in np.array_split(stations, 1 + len(stations) * reach_px * 6 // _CHUNK_SAMPLES):
            profiles = _profiles(pixels, points[part], directions[part], reach_px)
            widths[part], offsets[part] = profile_widths(profiles, np.maximum(3, radii_px[part]))
    starts = np.cumsum([len(line.points) for line in lines[:-1]], dtype=int)
    return [
        _recentred(line, *parts)
        for line, *parts in zip(
            lines, *(np.split(a, starts) for a in (directions, widths, offsets)), strict=True
        )
    ]


def _recentred(
    line: CentreLine, directions: Points, widths: Values, offsets: Values
) -> tuple[CentreLine, Values]:
    """A mask rounds off a crack's zigzags, which shortens it, and so crosses it aslant, which widens it."""
    usual = running_median(offsets, 3)
    steady = np.nan_to_num(offsets.clip(usual - 1, usual + 1))  # A pit beside the crack is no bend.
    moved = replace(line, points=line.points + directions[:, ::-1] * (-1, 1) * steady[:, None])
    if (sigma := 0.06 * np.median(line.radii_px)) > 0.4:  # In stations. A wide crack has no zigzags so small.
        moved = replace(moved, points=smoothed(moved.points, float(sigma)))
    squareness = np.abs((moved.directions(over=1) * directions).sum(axis=1)).clip(0.7, 1)
    return moved, running_median(widths * squareness, MEDIAN_STATIONS)


def shows_dark_line(pixels: Rgb, points: Points, directions: Points, search_px: int) -> bool:
    """Any rough surface has a darkest point near a line. A crack's is darker than those to either side."""
    every = 1 + len(points) // 500
    reach = 3 * search_px + 1
    profiles = _profiles(pixels, points[::every], directions[::every], reach)
    left, middle, right = profiles.reshape(len(profiles), 3, -1).min(axis=2).T
    return bool((middle < np.minimum(left, right)).mean() >= MIN_DARKEST_SHARE)


def running_median(values: Values, count: int) -> Values:
    """Of the known neighbours; a value that was not known stays unknown."""
    span = min(count, len(values))
    firsts = (np.arange(len(values)) - span // 2).clip(0, len(values) - span)
    windows = np.sort(values[firsts[:, None] + np.arange(span)], axis=1)  # NaN sorts last.
    middle = (np.isfinite(windows).sum(axis=1) - 1) // 2
    return np.where(np.isnan(values), np.nan, windows[np.arange(len(values)), middle])


def profile_widths(
    profiles: Plane, search_px: float | Values, model: WidthModel = WIDTH_MODEL
) -> tuple[Values, Values]:
    """Each crack's width, and its offset from the middle of its row of grey levels.

    The levels are one pixel apart, and the crack's darkest point is within `search_px` of the middle.
    """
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

    def dip(level: Values) -> tuple[Values, Values]:
        """Where darkness crosses this level before and after the darkest point, between samples."""
        outside = darkness <= level[:, None]
        before = np.where(outside & (position < darkest), position, 0).max(axis=1).clip(max=count - 2)
        after = np.where(outside & (position > darkest), position, count - 1).min(axis=1).clip(min=1)
        edges = []
        for inner, outwards in ((before + 1, -1), (after - 1, 1)):
            rise = np.maximum(darkness[rows, inner] - darkness[rows, inner + outwards], 1e-6)
            edges.append(inner + outwards * np.clip((darkness[rows, inner] - level) / rise, 0, 1))
        return edges[0], edges[1]

    first, last = dip(model.cut * depth)
    inside = (position >= first[:, None]) & (position <= last[:, None])
    by_darkness = (darkness * inside).sum(axis=1) / model.hairline_depth
    # A blurred hairline is a bell, which at 80% of its depth is 0.4 as wide as at its foot.
    flatness = -np.subtract(*dip(0.8 * depth)) / np.maximum(last - first, 0.1)
    halfway_in_grey = ((1 + (1 - depth) ** (1 / model.gamma)) / 2) ** model.gamma
    first, last = dip(1 - halfway_in_grey)
    at_half_depth = last - first
    shows_floor = np.clip((flatness - 0.42) / 0.12, 0, 1) * np.clip(at_half_depth - 3, 0, 1)
    widths = by_darkness + shows_floor * (at_half_depth - by_darkness)
    offsets = np.clip((first + last) / 2 - count // 2, -search_px, search_px)
    return np.where(depth >= MIN_DEPTH, widths, np.nan), np.where(
        depth >= MIN_DEPTH_TO_FOLLOW, offsets, np.nan
    )


def _profiles(pixels: Rgb, points: Points, directions: Points, reach_px: int) -> Plane:
    """Grey levels across the crack at each point, averaged over three pixels along it."""
    corner = np.clip(points.min(axis=0).astype(int) - reach_px - 2, 0, np.subtract(pixels.shape[1::-1], 1))
    end = np.maximum(points.max(axis=0).astype(int) + reach_px + 4, corner + 1)
    if len(points) > 1 and max(*end - corner, 3 * len(points)) >= _REMAP_LIMIT:
        halves = zip(np.array_split(points, 2), np.array_split(directions, 2), strict=True)
        return np.concatenate([_profiles(pixels, *half, reach_px) for half in halves])
    across = np.arange(-reach_px, reach_px + 1, dtype=np.float32)
    along = np.arange(-1, 2, dtype=np.float32)[:, None, None]
    (x, y), (dx, dy) = (values.T[:, :, None].astype(np.float32) for values in (points - corner, directions))
    xs, ys = (
        each.reshape(-1, len(across)) for each in (x + along * dx - across * dy, y + along * dy + across * dx)
    )
    part = pixels[corner[1] : end[1], corner[0] : end[0]]
    sampled = cv2.remap(part, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    grey = cv2.cvtColor(sampled.astype(np.float32), cv2.COLOR_RGB2GRAY)
    return np.asarray(grey.reshape(3, len(points), -1).mean(axis=0))
