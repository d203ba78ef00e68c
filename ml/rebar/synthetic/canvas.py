"""What training scenes are painted on, and with."""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ml.arrays import Plane, Points, Rgb
from ml.synthetic import smooth_noise

Paint: TypeAlias = NDArray[Any]  # float32 levels, (3, height, width) or (3, 1, 1)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def ramp(values: Plane, softness: float) -> Plane:
    """From 0 to 1 as the values cross zero."""
    return np.asarray((values / softness + 0.5).clip(0, 1), np.float32)


def colour(levels: Sequence[float] | NDArray[Any]) -> Paint:
    return np.asarray(levels, np.float32).reshape(3, 1, 1)


def mix(under: Paint, over: Paint, alpha: Plane | float) -> Paint:
    return np.asarray(under + (over - under) * alpha)


@cache
def _noises() -> list[Plane]:
    """From white noise to clouds. All have a deviation of 1."""
    rng = np.random.default_rng(0)
    octaves = [smooth_noise(rng, 384, 384, 2.0**power) for power in range(1, 7)]
    sums = [
        np.sum([slope**k * octave for k, octave in enumerate(octaves)], axis=0)
        for slope in (0.3, 0.8, 1.3, 2.2)
    ]
    return [(plane / plane.std()).astype(np.float32) for plane in sums]


class Patch:
    """A part of the canvas. `x` and `y` count from a centre, in units of `unit_px`."""

    def __init__(self, canvas: "Canvas", centre: Points, unit_px: float, reach: float) -> None:
        self.rng, self.unit_px, self._photos = canvas.rng, unit_px, canvas.photos
        left, top = (centre - reach * unit_px).clip(0, canvas.size - 2).astype(int)
        right, bottom = np.maximum(centre + reach * unit_px + 2, (left + 2, top + 2)).astype(int)
        self.pixels = canvas.pixels[:, top:bottom, left:right]
        self.labels = canvas.labels[:, top:bottom, left:right]
        self.shape = self.pixels.shape[1:]
        self._centre = centre - (left, top)
        self.x = ((np.arange(self.shape[1]) - self._centre[0]) / unit_px).astype(np.float32)[None]
        self.y = ((np.arange(self.shape[0]) - self._centre[1]) / unit_px).astype(np.float32)[:, None]

    def turned(self, angle: float | None = None) -> tuple[Plane, Plane]:
        """Coordinates along and across a direction, which is random unless given."""
        angle = self.rng.uniform(0, 2 * np.pi) if angle is None else angle
        cos, sin = float(np.cos(angle)), float(np.sin(angle))
        return self.x * cos + self.y * sin, self.y * cos - self.x * sin

    def cover(self, polygon: Points, offset: Points | float = 0) -> Plane:
        mask = np.zeros(self.shape, np.uint8)
        corners = ((polygon + offset) * self.unit_px + self._centre) * 16
        cv2.fillPoly(mask, [corners.astype(np.int32)], 255, cv2.LINE_AA, 4)
        return mask * np.float32(1 / 255)

    def noise(self, grain: float, clouds: int | None = None, stretch: float = 1) -> Plane:
        """`grain` is the size of its finest detail, and `clouds`, 0 to 3, how much coarser detail it has."""
        plane = _noises()[self.rng.integers(4) if clouds is None else clouds]
        return self._sample(plane, max(grain * self.unit_px / 2, 0.5), stretch)

    def photo(self, zoom: float) -> Paint:
        """A random part of a real photograph."""
        part = self._sample(self._photos[int(self.rng.integers(len(self._photos)))], zoom, 1)
        return np.ascontiguousarray(part.transpose(2, 0, 1), np.float32)

    def writing(self, height: float) -> Plane:
        """A few letters and figures across the middle."""
        mask = np.zeros(self.shape, np.uint8)
        text = "".join(self.rng.choice(list("ABCDOS-00123456789"), self.rng.integers(1, 6)))
        height_px = max(height * self.unit_px, 4)
        x, y = self._centre + (-0.35 * len(text), 0.5) * np.array(height_px)
        cv2.putText(mask, text, (int(x), int(y)), int(self.rng.choice([0, 2, 6])), height_px / 22, 255, 1)
        turn = cv2.getRotationMatrix2D(self._centre.tolist(), self.rng.uniform(0, 360), 1)
        return cv2.warpAffine(mask, turn, self.shape[::-1]) * np.float32(1 / 255)

    def paint(self, paint: Paint, alpha: Plane) -> None:
        self.pixels += (paint - self.pixels) * alpha
        self.labels *= 1 - alpha

    def shade(self, alpha: Plane, depth: float, blur: float) -> None:
        side = 2 * int(blur * self.unit_px) + 1
        self.pixels *= 1 - depth * cv2.blur(cv2.blur(alpha, (side, side)), (side, side))

    def _sample(self, source: Plane, zoom: float, stretch: float) -> Plane:
        angle = self.rng.uniform(0, 2 * np.pi)
        cos, sin = np.cos(angle) / zoom, np.sin(angle) / zoom
        linear = np.array([[cos / stretch, sin / stretch], [-sin, cos]])
        middle = self.rng.uniform(0.3, 0.7, 2) * source.shape[1::-1]
        matrix = np.column_stack([linear, middle - linear @ self.shape[::-1] / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(source, matrix, self.shape[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)


class Canvas:
    def __init__(self, rng: Generator, size: int, photos: Sequence[Rgb]) -> None:
        self.rng, self.size, self.photos = rng, size, photos
        self.pixels = np.zeros((3, size, size), np.float32)
        self.labels = np.zeros((2, size, size), np.float32)  # As the network's outputs.

    def whole(self) -> Patch:
        return Patch(self, np.full(2, self.size / 2), self.size / 2, 1.1)
