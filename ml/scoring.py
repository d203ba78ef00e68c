"""Running a network over a whole photo: natively in seamless tiles, or on a shrunken copy."""

import math
from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from ml.arrays import Plane, Rgb
from ml.catalogue import METHODS, Method
from ml.engines import GRID_PX, Engine
from ml.photo import resize
from ml.windows import Window

SCENE_SIDE_PX = (288, 352)


def native_scores(engine: Engine, pixels: Rgb, method: Method = METHODS["cracks"]) -> Plane:
    """The first output's logit for every pixel, as `quantise` stores it."""
    scores = np.empty(pixels.shape[:2], np.uint8)
    tiles = [*product(_spans(len(scores), method.tile_px), _spans(pixels.shape[1], method.tile_px))]
    for tile, own in window_scores(engine, pixels, tiles, method.margin_px):
        scores[tile] = own
    return scores


def window_scores(
    engine: Engine, pixels: Rgb, windows: list[Window], margin_px: int
) -> Iterator[tuple[Window, Plane]]:
    """Each window is seen with a margin, of which nothing is kept, so windows join with no seams."""
    seen = [
        pixels[tuple(slice(max(0, span.start - margin_px), span.stop + margin_px) for span in window)]
        for window in windows
    ]
    for index, logits in engine.each(seen):
        top, left = (min(span.start, margin_px) for span in windows[index])
        height, width = pixels[windows[index]].shape[:2]
        yield windows[index], quantise(logits[0, top : top + height, left : left + width])


def context_scores(engine: Engine, pixels: Rgb) -> list[Plane]:
    """Each output's logits at the working size, averaged with those of the mirror image."""
    height, width = working_size(*pixels.shape[:2])
    small = resize(pixels, width, height)
    looks = dict(engine.each([small, cv2.flip(small, 1)]))
    logits = (looks[0] + looks[1][..., ::-1]) / 2
    return [quantise(plane) for plane in logits]


def working_size(height: int, width: int) -> tuple[int, int]:
    """The size at which the context network sees a picture: that of its training photos.

    A mosaic is not one scene, so nothing is shrunk more than twelve times.
    """
    side = math.sqrt(height * width)
    zoom = max(min(max(side, SCENE_SIDE_PX[0]), SCENE_SIDE_PX[1]) / side, 1 / 12)
    return max(1, round(height * zoom)), max(1, round(width * zoom))


def quantise(logits: Plane) -> Plane:
    """Logits from -8 to 8 in a byte each, so that 250 megapixels of them fit in memory."""
    return cv2.addWeighted(logits, 16, logits, 0, 128, dtype=cv2.CV_8U)


def logit_of(score: float) -> float:
    return (score - 128) / 16


def score_of(chance: float) -> int:
    return round(128 + 16 * math.log(chance / (1 - chance)))


def _spans(length: int, tile_px: int) -> list[slice]:
    """Tiles of about one size along an axis. All start on the grid."""
    step = math.ceil(length / math.ceil(length / tile_px) / GRID_PX) * GRID_PX
    return [slice(start, start + step) for start in range(0, length, step)]
