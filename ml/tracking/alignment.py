"""Where each point of one photo lies in another, and cutting the same piece of surface from both."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from ml.arrays import Plane, Points, Rgb, Values
from ml.photo import Photo, resize

MAP_STEP = 8  # A window's maps are worked out at every so many pixels, and interpolated.


@dataclass(frozen=True)
class Window:
    """An upright grid of pixels laid on a photo."""

    left: float  # The centre of its first pixel, in the photo's pixels.
    top: float
    step: float
    columns: int
    rows: int

    @classmethod
    def around(cls, points: Points, step: float, margin: int = 0) -> "Window":
        least = np.floor(points.min(axis=0) - margin * step)
        columns, rows = (np.ceil((points.max(axis=0) - least) / step) + margin + 1).astype(int).tolist()
        return cls(float(least[0]), float(least[1]), step, columns, rows)

    def to_photo(self, points: Points) -> Points:
        return points * self.step + (self.left, self.top)

    def from_photo(self, points: Points) -> Points:
        return (points - (self.left, self.top)) / self.step

    def places(self) -> Points:
        """The photo's x, y under each pixel, row by row."""
        return self.to_photo(np.mgrid[: self.rows, : self.columns][::-1].reshape(2, -1).T.astype(np.float64))


@dataclass(frozen=True)
class Alignment:
    """A homography for the viewpoint, after a smooth shift for lens distortion and relief."""

    homography: Plane
    grid: Window  # On the first photo.
    shifts: Plane  # (rows, columns, 2), in the first photo's pixels.
    agrees: Plane  # For each cell, whether the same texture shows in both photos.
    contrast: float = 1  # Of the first photo's surface, against the second's. Mostly their tone curves.
    is_reversed: bool = False  # Then "here" is the second photo and "there" the first.

    def reversed(self) -> "Alignment":
        return replace(self, is_reversed=not self.is_reversed)

    @property
    def gain(self) -> float:
        """What brings the contrast there to that here."""
        return 1 / self.contrast if self.is_reversed else self.contrast

    def there(self, points: Points) -> Points:
        return self._to_first(points) if self.is_reversed else self._to_second(points)

    def zoom(self, points: Points) -> Values:
        """Pixels there for each pixel here."""
        homography = np.linalg.inv(self.homography) if self.is_reversed else self.homography
        return zoom_of(homography, points)

    def support(self, points: Points) -> Values:
        """From 0 to 1: how much of the surface around each point was recognised in both photos."""
        cells = self.grid.from_photo(self._to_first(points) if self.is_reversed else points)
        around = cv2.blur(self.agrees.astype(np.float32), (5, 5), borderType=cv2.BORDER_REPLICATE)
        return map_coordinates(around, cells.T[::-1], order=1, mode="nearest")

    def as_json(self) -> dict[str, Any]:
        return {
            "homography": self.homography.tolist(),
            "contrast": self.contrast,
            "grid": vars(self.grid),
            "shifts": (10 * self.shifts).round().astype(int).ravel().tolist(),
            "agrees": "".join(map(str, self.agrees.astype(int).ravel())),
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Alignment":
        grid = Window(**fields["grid"])
        shifts = np.reshape(fields["shifts"], (grid.rows, grid.columns, 2)) / 10
        agrees = np.array(list(fields["agrees"])).reshape(grid.rows, grid.columns) == "1"
        return cls(np.array(fields["homography"]), grid, shifts, agrees, fields["contrast"])

    def _shift(self, points: Points) -> Points:
        cells = self.grid.from_photo(points).T[::-1]
        parts = [map_coordinates(self.shifts[..., axis], cells, order=1, mode="nearest") for axis in (0, 1)]
        return np.column_stack(parts)

    def _to_second(self, points: Points) -> Points:
        return project(self.homography, points + self._shift(points))

    def _to_first(self, points: Points) -> Points:
        guess = flat = project(np.linalg.inv(self.homography), points)
        for _ in range(3):
            guess = flat - self._shift(guess)
        return guess


def project(homography: Plane, points: Points) -> Points:
    """What lies beyond the horizon goes far outside any photo."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    depth = mapped[:, 2:] * np.sign(np.linalg.det(homography))
    return np.where(depth > 1e-9, mapped[:, :2] / np.where(depth > 1e-9, mapped[:, 2:], 1), -1e6)


def zoom_of(homography: Plane, points: Points) -> Values:
    depth = np.abs(points @ homography[2, :2] + homography[2, 2])
    return np.sqrt(abs(np.linalg.det(homography)) / np.maximum(depth, 1e-9) ** 3)


def within(points: Points, photo: Photo, margin: float | Plane = 0) -> Values:
    return ((points >= margin) & (points <= np.array([photo.width, photo.height]) - 1 - margin)).all(axis=-1)


def cut(photo: Photo, window: Window, alignment: Alignment | None = None) -> tuple[Rgb, Plane]:
    """The window's pixels and which of them are on the photo. With `alignment`, the photo is "there"."""
    columns, rows = (-(-side // MAP_STEP) + 2 for side in (window.columns, window.rows))
    corner = window.to_photo(np.full(2, -(MAP_STEP + 1) / 2))
    places = Window(corner[0], corner[1], window.step * MAP_STEP, columns, rows).places()
    step = np.full(len(places), window.step)
    if alignment:
        places, step = alignment.there(places), step * alignment.zoom(places)
    on_photo = within(places, photo, -MAP_STEP * 2 * float(np.median(step)))
    if not on_photo.any():
        shape = (window.rows, window.columns)
        return np.zeros((*shape, *photo.pixels.shape[2:]), np.uint8), np.zeros(shape, bool)
    # Only the part that is needed is shrunk to the window's resolution, so that no detail aliases.
    size = np.array(photo.pixels.shape[1::-1])
    stored = size / (photo.width, photo.height)
    places = (places + 0.5) * stored
    least = np.floor(places[on_photo].min(axis=0) - 3).clip(0, size - 1).astype(int)
    most = np.ceil(places[on_photo].max(axis=0) + 3).clip(least + 1, size).astype(int)
    part = photo.pixels[least[1] : most[1], least[0] : most[0]]
    if (reduction := float(np.median(step[on_photo])) * stored[0]) > 1.25:
        part = resize(part, *np.maximum(1, (most - least) / reduction).round().astype(int).tolist())
    places = (places - least) * (part.shape[1::-1] / (most - least)) - 0.5
    coarse = places.clip(-30_000, 30_000).reshape(rows, columns, 2).astype(np.float32)
    maps = cv2.resize(coarse, None, fx=MAP_STEP, fy=MAP_STEP)[MAP_STEP:, MAP_STEP:]
    maps = np.ascontiguousarray(maps[: window.rows, : window.columns])
    pixels = cv2.remap(part, maps, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.inRange(maps, (-0.5, -0.5), (part.shape[1] - 0.5, part.shape[0] - 0.5))
    return pixels, inside > 0
