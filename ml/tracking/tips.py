"""Tracing a crack on from where its finding ends. New growth is fine, and is what a network misses first."""

import cv2
import numpy as np

from ml.arrays import Plane, Points
from ml.measuring.centre_lines import smoothed
from ml.photo import Photo
from ml.tracking import texture
from ml.tracking.alignment import Window, cut, within
from ml.tracking.pieces import ridges

# Lengths here are in steps.
BEHIND_PX, LEAST_PX = 24, 12
HEADING_PX = 200  # A crack zigzags, but keeps to its course.
REACH_PX = (60, 320)
FADED = 0.45  # Of the darkness behind the tip. A trace ends where the line is fainter than this.
GIVE_UP = 8
TURNS = np.array([0, -1, 1, -2, 2])
TURN_COSTS = np.array([0, 0.1, 0.1, 0.3, 0.3])


def traced_on(photo: Photo, line: Points, step: float, width: float, reach_px: float) -> Points | None:
    """The darkest way on from the line's last point, within about 60 degrees of its heading."""
    along = np.linalg.norm(np.diff(line[::-1], axis=0), axis=1).cumsum() / step
    if along[-1] < BEHIND_PX or not within(line[-1], photo, 8 * step):
        return None
    behind = line[::-1][: 2 + np.searchsorted(along, 2 * BEHIND_PX)]
    heading = line[-1] - line[::-1][: 2 + np.searchsorted(along, HEADING_PX)][-1]
    heading /= max(float(np.linalg.norm(heading)), 1e-9)
    frame = step * np.array([heading, heading[::-1] * (-1, 1)])
    length = int(np.clip(reach_px / step, *REACH_PX))
    half = min(2 * length, 120)
    fan = line[-1] + np.array([[half / 2, -half], [half / 2, half], [length, -half], [length, half]]) @ frame
    window = Window.around(np.vstack([fan, behind]), step, 12)
    pixels, inside = cut(photo, window)
    darkness = ridges(texture.logs(texture.grey(pixels)), width) * inside

    def at(points: Points) -> Plane:
        maps = window.from_photo(points).astype(np.float32)
        return cv2.remap(darkness, maps, None, cv2.INTER_LINEAR)

    usual = float(np.median(at(behind[:, None] + np.arange(-3, 4)[:, None] * frame[1]).max(axis=1)))
    if usual <= 0:
        return None
    places = line[-1] + np.mgrid[:length, -half : half + 1].transpose(1, 2, 0) @ frame
    columns = _best_way(np.minimum(at(places) / usual, 1.2) - FADED)
    return smoothed(places[np.arange(len(columns)), columns], 1.0) if len(columns) >= LEAST_PX else None


def _best_way(gains: Plane) -> list[int]:
    """A column for each row, from the middle of the first, for as long as going on pays."""
    rows, columns = gains.shape
    sources = (np.arange(columns) + TURNS[:, None]).clip(0, columns - 1)
    totals, came_from = np.full((rows, columns), -np.inf), np.zeros((rows, columns), int)
    totals[0, columns // 2 - 4 : columns // 2 + 5] = best = 0
    for row in range(1, rows):
        options = totals[row - 1, sources] - TURN_COSTS[:, None]
        came_from[row] = sources[options.argmax(axis=0), np.arange(columns)]
        totals[row] = gains[row] + options.max(axis=0)
        if totals[row].max() < (best := max(best, totals[row].max())) - GIVE_UP:
            break
    row, column = map(int, np.unravel_index(totals.argmax(), totals.shape))
    way = [column]
    for later in came_from[row:0:-1]:
        way.append(int(later[way[-1]]))
    return way[::-1]
