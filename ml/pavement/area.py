"""The part of a camera's picture that shows the road and, where it has been measured, its size."""

import math
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np

from ml.arrays import Plane, Points, Rgb
from ml.errors import InputError

MIN_SHARE = 0.01  # Of the picture.
SIDE_LIMITS_M = (0.5, 50)
_WHOLE = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]
_AHEAD_TOP, _AHEAD_BOTTOM = 0.62, 0.87
_WIDENING = 1.4  # A wider picture shows more of the roadside: of one in 16:9, the middle 45% is taken.


@dataclass(frozen=True)
class RoadArea:
    """Corners run far left, far right, near right, near left, as shares of the picture's width and height.

    With a width and a length, they are those of a rectangle on the road: that is the calibration.
    """

    corners: list[list[float]]
    width_m: float | None = None
    length_m: float | None = None

    @classmethod
    def whole(cls) -> Self:
        return cls(_WHOLE)

    @classmethod
    def ahead(cls, shape: tuple[int, ...]) -> Self:
        """A guess for a level camera behind a windscreen: below the horizon, and above the bonnet."""
        half = min(0.5, 0.5 * (shape[0] / shape[1]) ** _WIDENING)
        left, right = round(0.5 - half, 4), round(0.5 + half, 4)
        return cls([[left, _AHEAD_TOP], [right, _AHEAD_TOP], [right, _AHEAD_BOTTOM], [left, _AHEAD_BOTTOM]])

    @classmethod
    def checked(cls, corners: Any, width_m: float | None = None, length_m: float | None = None) -> Self:
        """From outside, with the corners in any order."""
        try:
            points = np.array(corners, float).reshape(4, 2)
        except (TypeError, ValueError, OverflowError):
            points = np.full((4, 2), np.nan)
        if not ((points >= 0) & (points <= 1)).all():
            raise InputError(
                "The road area is four corners, each an x and a y from 0 to 1 across the picture."
            )
        x, y = (points - points.mean(axis=0)).T
        points = points[np.argsort(np.arctan2(y, x))]
        points = np.roll(points, -np.argmin(points[:, 1] + np.roll(points[:, 1], -1)), axis=0)
        ring = points.astype(np.float32)
        steps = np.diff(points[[0, 1, 2, 3, 0, 1]], axis=0)
        if (
            cv2.contourArea(ring) < MIN_SHARE
            or np.linalg.det(np.stack([steps[:-1], steps[1:]], 1)).min() < 1e-4
        ):
            raise InputError("The road area is too small, or has a corner that points inwards.")
        if (width_m is None) != (length_m is None):
            raise InputError("To calibrate the camera, give both the width and the length of the road area.")
        least, most = SIDE_LIMITS_M
        if not all(side is None or least <= side <= most for side in (width_m, length_m)):
            raise InputError(f"The road area's width and length must be from {least} to {most} m.")
        return cls(points.round(4).tolist(), width_m, length_m)

    @property
    def is_whole(self) -> bool:
        return self.corners == _WHOLE

    @property
    def box(self) -> Points:
        """Its top left and bottom right, as shares of the picture."""
        return np.array([np.min(self.corners, axis=0), np.max(self.corners, axis=0)])

    def cut(self, pixels: Rgb) -> tuple[Rgb, Plane]:
        """The pixels of its box, and which of them are inside it."""
        size = np.array(pixels.shape[1::-1])
        (left, top), (right, bottom) = np.floor(self.box[0] * size), np.ceil(self.box[1] * size)
        part = pixels[int(top) : int(bottom), int(left) : int(right)]
        inside = np.zeros(part.shape[:2], np.uint8)
        cv2.fillConvexPoly(inside, (np.array(self.corners) * size - (left, top)).round().astype(np.int32), 1)
        return part, inside

    def only(self, pixels: Rgb) -> Rgb:
        """Its box, with all that is outside it painted over: this is what may leave in a report."""
        part, inside = self.cut(pixels)
        return cv2.copyTo(part, inside, np.full_like(part, 32))

    def on_road(self, points: Points) -> Points:
        """From shares of the picture to metres across and along the road. It must be calibrated."""
        plane = np.array(_WHOLE) * (self.width_m or math.nan, self.length_m or math.nan)
        move = cv2.getPerspectiveTransform(np.array(self.corners, np.float32), plane.astype(np.float32))
        return cv2.perspectiveTransform(np.asarray(points, float)[None], move)[0].clip(0, plane[2])
