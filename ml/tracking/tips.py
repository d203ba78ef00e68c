"""Tracing a crack on from where its finding ends. New growth is fine, and is what a network misses first."""

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d

from ml.arrays import Plane, Points
from ml.measuring.centre_lines import smoothed
from ml.photo import Photo
from ml.tracking import texture
from ml.tracking.alignment import Window, cut, within
from ml.tracking.pieces import ridges

# Lengths here are in steps.
BEHIND_PX, LEAST_PX = 24, 12
REACH_PX = (60, 320)
FADED = 0.45  # Of the darkness behind the tip. A trace ends where the line is fainter than this.
TURN_COST = 0.12


def traced_on(photo: Photo, line: Points, step: float, width: float, reach_px: float) -> Points | None:
    """The darkest way on from the line's last point, within 45 degrees of its heading."""
    along = np.linalg.norm(np.diff(line[::-1], axis=0), axis=1).cumsum() / step
    if along[-1] < BEHIND_PX or not within(line[-1], photo, 8 * step):
        return None
    behind = line[::-1][: 2 + np.searchsorted(along, 2 * BEHIND_PX)]
    heading = behind[0] - behind[-1]
    heading /= max(float(np.linalg.norm(heading)), 1e-9)
    frame = step * np.array([heading, heading[::-1] * (-1, 1)])
    length = int(np.clip(reach_px / step, *REACH_PX))
    half = min(length, 110)
    fan = line[-1] + np.array([[0, -3], [0, 3], [length, -half], [length, half]]) @ frame
    window = Window.around(np.vstack([fan, behind]), step, 12)
    pixels, inside = cut(photo, window)
    darkness = ridges(texture.logs(texture.grey(pixels)), width) * inside

    def at(points: Points) -> Plane:
        maps = window.from_photo(points).astype(np.float32)
        return cv2.remap(darkness, maps, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]

    usual = float(np.median(at(behind[:, None] + np.arange(-3, 4)[:, None] * frame[1]).max(axis=1)))
    if usual <= 0:
        return None
    places = line[-1] + np.mgrid[:length, -half : half + 1].transpose(1, 2, 0) @ frame
    columns = _best_way(np.minimum(at(places) / usual, 1.2) - FADED)
    return smoothed(places[np.arange(len(columns)), columns], 1.0) if len(columns) >= LEAST_PX else None


def _best_way(gains: Plane) -> list[int]:
    """A column for each row, from the middle of the first, for as long as going on pays."""
    totals = np.full(gains.shape, -np.inf)
    middle = gains.shape[1] // 2
    totals[0, middle - 4 : middle + 5] = 0
    for row in range(1, len(gains)):
        totals[row] = gains[row] + np.maximum(
            totals[row - 1], maximum_filter1d(totals[row - 1], 3) - TURN_COST
        )
        if totals[row].max() < totals[:row].max() - 8:
            break
    row, column = np.unravel_index(totals.argmax(), totals.shape)
    way = [int(column)]
    for earlier in totals[:row][::-1]:
        options = [way[-1], max(0, way[-1] - 1), min(len(earlier) - 1, way[-1] + 1)]
        way.append(options[int(np.argmax(earlier[options] - (0, TURN_COST, TURN_COST)))])
    return way[::-1]
