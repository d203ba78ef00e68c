"""How the network sees a picture. Training and measuring share these numbers."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ml.arrays import Points, Rgb
from ml.photo import halve, resize

CROP_PX = 192
CROP_SHARE = 0.7  # Of a crop's side: what an end is made to span before it is outlined.
FOUND_SPAN_PX = (14, 150)  # The ends that it learns to find in a shrunken picture.
CORE_SHARE = 0.55  # An end's core is its outline at this scale.


@dataclass(frozen=True)
class Place:
    """About where an end is, in the picture's pixels."""

    centre: Points
    span_px: float

    @classmethod
    def of(cls, points: Points) -> "Place":
        low, high = points.min(axis=0), points.max(axis=0)
        return cls((low + high) / 2, float((high - low).max()))

    def is_near(self, other: "Place", share: float) -> bool:
        """Whether the centres, and the spans, differ by less than this share of the span."""
        differences = (math.dist(self.centre, other.centre), abs(self.span_px - other.span_px))
        return max(differences) < share * max(self.span_px, other.span_px)


@dataclass(frozen=True)
class View:
    pixels: Rgb
    corner: Points  # Where its top left corner lies, counted from the picture's.
    step_px: float  # Of the picture, for each of its own pixels.

    def to_picture(self, points: Points) -> Points:
        return (points + 0.5) * self.step_px + self.corner - 0.5


class Pyramid:
    """A picture and its halvings, from which any view is quick to take."""

    def __init__(self, pixels: Rgb) -> None:
        self.levels = [pixels]
        while min(self.levels[-1].shape[:2]) >= 64:
            self.levels.append(halve(self.levels[-1]))

    def whole(self, step_px: float) -> View:
        level, zoom = self._level(step_px)
        width, height = (max(1, round(side * zoom / step_px)) for side in level.shape[1::-1])
        return View(resize(level, width, height), np.zeros(2), step_px)

    def crop(self, place: Place) -> View:
        """The place at the size that the network outlines best. It is black past the picture's frame."""
        level, zoom = self._level(place.span_px / CROP_SHARE / CROP_PX)
        side = max(2, round(place.span_px / CROP_SHARE / zoom))
        corner = ((place.centre + 0.5) / zoom - side / 2).round().astype(int)
        shift = np.column_stack([np.eye(2), -corner])
        square = cv2.warpAffine(level, shift, (side, side), flags=cv2.INTER_NEAREST)
        return View(resize(square, CROP_PX, CROP_PX), corner * zoom, side * zoom / CROP_PX)

    def _level(self, step_px: float) -> tuple[Rgb, int]:
        index = min(max(0, math.floor(math.log2(step_px))), len(self.levels) - 1)
        return self.levels[index], 2**index
