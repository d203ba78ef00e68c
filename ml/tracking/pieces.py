"""One short stretch of a crack in both photos: aligned to a fraction of a pixel, and equally sharp."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from ml.arrays import Plane, Points, Values
from ml.photo import Photo
from ml.tracking import texture
from ml.tracking.alignment import Alignment, Window, cut

# Lengths here are in the piece's own pixels, which are larger than a photo's for a wide crack.
MARGIN_PX, SEARCH_PX, SLACK_PX, FLANK_PX = 36, 7, 2, 7
SOFTENINGS = (0.6, 0.85, 1.1, 1.4, 1.8, 2.3, 3.0)
RIDGE_SHARE = 0.7  # Of a line's depth, that `ridges` gives it.
OPEN_DEPTH = 0.8  # How dark an open gap is. A fainter line counts as that much narrower.


class Views(NamedTuple):
    here: Photo
    there: Photo
    alignment: Alignment

    def swapped(self) -> "Views":
        return Views(self.there, self.here, self.alignment.reversed())


class Readings(NamedTuple):
    """A row for each station."""

    widths: Plane  # Here and there.
    # Against its left side and its right. A shadow's edge is darker than only one of them.
    darkness: Plane
    darkness_there: Plane  # The same, at each offset within the slack.
    surviving: Values  # The share of its darkness that a line like this would have there.
    mismatch: Values  # How far the strength of the surface's own marks differs, as a logarithm.
    noise: Values  # The spread of the difference in darkness, beside the crack.
    likeness: Plane  # Of the surface on its left and on its right.
    around_there: Plane  # `ridges` across it, where an edge or a line tells of relief.
    grain_there: Values  # And their spread on the surface.


def ridges(levels: Plane, width: float) -> Plane:
    """How much darker than its surroundings a line of this width is, at each pixel."""
    return texture.blur(levels, max(3.0, 1.2 * width)) - texture.blur(levels, max(0.8, width / 3))


class Piece:
    def __init__(self, views: Views, window: Window, line: Points, width: float) -> None:
        """`line` is the whole crack, in the window's pixels."""
        (ours, inside), (theirs, also_inside) = (
            cut(views.here, window),
            cut(views.there, window, views.alignment),
        )
        ours, theirs = texture.grey(ours), texture.grey(theirs)
        self._width, self._clear_px, self._gain = width, round(width + 5), views.alignment.gain
        # Two blanks are alike only where the surface around them was recognised.
        middle = window.to_photo(np.array([[window.columns, window.rows]]) / 2)
        self._flat = texture.FLAT * max(0.3, float(views.alignment.support(middle)[0]) ** 3)
        near = np.zeros(ours.shape, np.uint8)
        cv2.polylines(near, [line.clip(-9999, 9999).round().astype(np.int32)], False, 1, 2 * self._clear_px)
        both = cv2.erode((inside & also_inside).view(np.uint8), np.ones((9, 9), np.uint8)) > 0
        self._beside = both & (near == 0)
        our_pattern, their_pattern = (texture.pattern(texture.detail(each)) * both for each in (ours, theirs))
        move, fit, next_best = texture.offset(
            our_pattern[SEARCH_PX:-SEARCH_PX, SEARCH_PX:-SEARCH_PX], their_pattern
        )
        if fit > max(0.15, 1.3 * next_best):
            shift, size = np.column_stack([np.eye(2), -move]), theirs.shape[::-1]
            theirs = cv2.warpAffine(
                theirs, shift, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
            )
        self._levels = [texture.logs(ours), texture.logs(theirs)]
        # Without the crack, whose darkness would leak into any smoothing of the surface beside it.
        weights = self._beside.astype(np.float32)
        side = (2 * self._clear_px + 7,) * 2
        spread = cv2.blur(weights, side) + 1e-4
        self._surfaces = [
            np.where(self._beside, each, (cv2.blur(each * weights, side) + 1e-4 * each) / spread)
            for each in self._levels
        ]
        if np.count_nonzero(self._beside) > 200:
            self._soften_the_sharper()

    def _soften_the_sharper(self) -> None:
        def sharpness(levels: Plane) -> float:
            fine, middle, coarse = (texture.blur(levels, sigma) for sigma in (0.9, 1.8, 4.0))
            return self._typical(fine - middle) / self._typical(middle - coarse)

        measured = [sharpness(each) for each in self._surfaces]
        sharper, goal = int(np.argmax(measured)), 1.06 * min(measured)
        if measured[sharper] > goal:
            original = self._surfaces[sharper]
            for sigma in SOFTENINGS:
                self._surfaces[sharper] = texture.defocus(original, sigma)
                if sharpness(self._surfaces[sharper]) < goal:
                    break
            self._levels[sharper] = texture.defocus(self._levels[sharper], sigma)

    def _typical(self, band: Plane) -> float:
        return float(np.median(np.abs(band[self._beside][::3]))) + 1e-5 if self._beside.any() else 1

    @cached_property
    def _likeness(self) -> Plane:
        ours, theirs = (texture.blur(each, 1.2) - texture.blur(each, 4.0) for each in self._surfaces)
        return texture.likeness(ours, theirs * self._gain, self._beside, 17, self._flat)

    def read(self, points: Points, normals: Points) -> Readings:
        def across(plane: Plane, offsets: Plane) -> Plane:
            maps = (points[:, None] + normals[:, None] * offsets[..., None]).astype(np.float32)
            return cv2.remap(plane, maps, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

        ours, theirs = (ridges(each, self._width) for each in self._levels)
        theirs *= self._gain
        search = np.arange(-(reach := round(2 + self._width / 3)), reach + 1)
        darkness = across(ours, search[None])
        middle = search[darkness.argmax(axis=1)][:, None]
        reach = int(max(5, self._width + 3)) + FLANK_PX
        profiles = [across(each, np.arange(-reach, reach + 1)[None]) for each in self._levels]
        aside = np.array([-1, 1]) * (self._width + 3)

        def depths(levels: Plane, offsets: Plane) -> Plane:
            fine = texture.blur(levels, max(0.8, self._width / 3))
            return RIDGE_SHARE * np.hstack(
                [across(fine, offsets + side) - across(fine, offsets) for side in aside]
            )

        marks, marks_there = (ridges(each, self._width) for each in self._surfaces)
        marks_there *= self._gain
        surviving, mismatch = self._survival(marks, marks_there, darkness.max(axis=1))
        around = np.arange(-(reach := round(SLACK_PX + self._width)), reach + 1)
        each = np.ones(len(points))
        return Readings(
            _widths(profiles[0], profiles[1] * self._gain),
            depths(self._levels[0], middle),
            depths(self._levels[1], middle + np.arange(-SLACK_PX, SLACK_PX + 1)) * self._gain,
            surviving,
            each * mismatch,
            each * 1.48 * self._typical(np.median(surviving) * marks - marks_there),
            across(self._likeness, np.array([[-1, 1]]) * (self._clear_px + 7)),
            across(theirs, around[None]),
            each * 1.48 * self._typical(marks_there),
        )

    def _survival(self, ours: Plane, theirs: Plane, darkness: Values) -> tuple[Values, float]:
        """Noise reduction, or other light, wipes out faint marks. The surface's own tell how far."""
        if np.count_nonzero(self._beside) < 200:
            return np.ones_like(darkness), 0
        ours, theirs = ours[self._beside], theirs[self._beside]
        here, both = (marks > np.percentile(marks, 93) for marks in (ours, np.minimum(ours, theirs)))
        level = max(float(np.median(ours[here])), 1e-6)
        share = float(np.clip(np.median(theirs[here]) / level, 0, 1))
        mismatch = float(np.log(max(np.median(ours[both]), 1e-4) / max(np.median(theirs[both]), 1e-4)))
        return share + (1 - share) * 0.7 * ((darkness / level - 2) / 4).clip(0, 1), mismatch


def _widths(*profiles: Plane) -> Plane:
    """The sum of darkness across the crack, against one depth for both photos.

    `ml.measuring.widths` changes its method with a profile's shape, which would show up here as a change.
    """
    darknesses = []
    for levels in profiles:
        left, right = (
            np.median(side, axis=1, keepdims=True) for side in (levels[:, :FLANK_PX], levels[:, -FLANK_PX:])
        )
        inner = levels[:, FLANK_PX:-FLANK_PX]
        surface = left + (right - left) * ((np.arange(inner.shape[1]) - inner.shape[1] // 2) / 4 + 0.5).clip(
            0, 1
        )
        darknesses.append(uniform_filter1d(1 - np.exp(texture.GAMMA * (inner - surface)), 3, axis=0))
    depth = np.maximum(np.mean([each.max(axis=1) for each in darknesses], axis=0), OPEN_DEPTH)[:, None]
    return np.column_stack([(each / depth).clip(0, 1).sum(axis=1) for each in darknesses])
