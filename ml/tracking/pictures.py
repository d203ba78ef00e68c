"""The same piece of surface from two photos, as the later one sees it."""

from collections.abc import Sequence

import cv2
import numpy as np

from ml.arrays import Points, Rgb
from ml.photo import Photo
from ml.tracking.alignment import Alignment, Window, cut

UNSEEN_GREY = 60
GROWTH_COLOUR = (255, 0, 200)
GAP_PX = 8


def window_on(points: Points, size: tuple[int, int], columns: int, rows: int) -> Window:
    """It holds the points, as near the photo's own pixels as it can, and stays on a photo of this size."""
    least, most = points.min(axis=0).clip(0, size), points.max(axis=0).clip(0, size)
    shape = np.array([columns, rows])
    step = float(min(max(0.5, *(1.15 * (most - least) / shape)), (size / shape).max()))
    spare = size - step * shape
    corner = ((least + most - step * shape) / 2).clip(np.minimum(0, spare / 2), np.maximum(spare, spare / 2))
    left, top = (corner + (step - 1) / 2).tolist()
    return Window(left, top, step, columns, rows)


def view(photo: Photo, window: Window, alignment: Alignment | None = None) -> Rgb:
    pixels, inside = cut(photo, window, alignment)
    pixels[~inside] = UNSEEN_GREY
    return pixels


def highlight(
    pixels: Rgb, window: Window, marks: Sequence[Sequence[Sequence[float]]], *, lines: bool
) -> None:
    """Growth is ringed and not painted, so that it can still be seen."""
    paths: list[Points] = [window.from_photo(np.array(mark)).round().astype(np.int32) for mark in marks]
    if lines:
        band = cv2.polylines(np.zeros(pixels.shape[:2], np.uint8), paths, False, 1, 18)
        paths = list(cv2.findContours(band, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0])
    cv2.polylines(pixels, paths, True, GROWTH_COLOUR, 2, cv2.LINE_AA)


def encircle(pixels: Rgb, window: Window, rings: Sequence[Sequence[Sequence[float]]]) -> None:
    paths = [window.from_photo(np.array(ring)).round().astype(np.int32) for ring in rings]
    cv2.polylines(pixels, paths, True, (255, 255, 255), 1, cv2.LINE_AA)


def side_by_side(before: Rgb, after: Rgb) -> Rgb:
    return np.hstack([before, np.full((len(before), GAP_PX, 3), 255, np.uint8), after])
