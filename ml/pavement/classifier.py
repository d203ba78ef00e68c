"""The type of cracking in a close crop, or in the road area of a whole frame."""

import math
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np

from ml.arrays import Plane, Rgb, Values
from ml.card import SHIPPED, Card
from ml.pavement.area import RoadArea
from ml.pavement.kinds import CRACKED, KINDS, NORMAL
from ml.pavement.relief import equalised, mean_grey, relief

ONE_WINDOW_ASPECT = 1.55
LARGEST_WINDOW = 0.36  # Of a whole frame's shorter side: little more than the training windows'.
SMALLEST_WINDOW = 0.12  # Of the area's longer side, which bounds the work.
STEP = 0.75  # Of a window.
MIN_INSIDE = 0.45
SECOND_LOOK_FROM = 0.75  # One of a frame's windows with this chance of cracks is also seen mirrored.
_NOT_ROAD, _ALL = len(KINDS), (slice(None), slice(None))


@dataclass(frozen=True)
class Window:
    place: tuple[slice, slice]  # In the box of the road area.
    chances: Values  # Of each kind, and that it is not a road.
    marks: Plane  # The chance of a crack in each cell.

    @property
    def is_road(self) -> bool:
        return bool(self.chances[_NOT_ROAD] < 0.5)

    @property
    def cracked(self) -> float:
        return float(self.chances[: len(CRACKED)].sum() / self.chances[:_NOT_ROAD].sum())

    @property
    def is_cracked(self) -> bool:
        return self.is_road and self.cracked > 0.5


@dataclass(frozen=True)
class Verdict:
    kind: str | None  # None when no road is to be seen.
    confidence: float | None
    windows: list[Window]


class Classifier:
    def __init__(self, folder: Path = SHIPPED / "pavement", device: str | None = None) -> None:
        """A published network only types the windows. The shipped one still finds the road, and traces."""
        card = Card.read(folder, "pavement")
        self.version, self.frame_threshold = card.version, card.frame_threshold or 0.5
        self._engine, self._typer = card.engine(folder, device), None
        if card.network != "pavement":
            self._engine, self._typer = (
                Card.read(SHIPPED / "pavement").engine(SHIPPED / "pavement", device),
                self._engine,
            )

    def find_area(self, pixels: Rgb) -> RoadArea:
        """For a picture from an unknown camera: all of it, unless its upper part is scenery."""
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        views = (grey, grey[: max(1, int(0.6 * len(grey)))])
        is_scene = np.mean([self._look(view).chances[_NOT_ROAD] for view in views]) > 0.5
        return RoadArea.ahead(grey.shape) if is_scene else RoadArea.whole()

    def classify(self, pixels: Rgb, area: RoadArea) -> Verdict:
        """Of several windows, each is another chance of a false alarm, so one must pass the threshold."""
        windows = self._windows(pixels, area)
        road = [window for window in windows if window.is_road]
        if 2 * len(road) < len(windows):
            return Verdict(None, None, windows)
        best = np.max([window.chances[:_NOT_ROAD] for window in road], axis=0)
        if len(windows) > 1:
            if max(window.cracked for window in road) < self.frame_threshold:
                return Verdict(NORMAL, round(1 - fmean(window.cracked for window in road), 2), windows)
            best = best[: len(CRACKED)]
        return Verdict(KINDS[best.argmax()], round(float(best.max()), 2), windows)

    def _windows(self, pixels: Rgb, area: RoadArea) -> list[Window]:
        part, inside = area.cut(pixels)
        grey = cv2.cvtColor(part, cv2.COLOR_RGB2GRAY)
        places = _places(grey.shape, math.inf if area.is_whole else LARGEST_WINDOW * min(pixels.shape[:2]))
        shares = [inside[place][::4, ::4].mean() for place in places]
        windows = [
            self._look(grey, inside, place, SECOND_LOOK_FROM * (len(places) > 1))
            for place, share in zip(places, shares, strict=True)
            if share >= min(MIN_INSIDE, max(shares))
        ]
        if self._typer:
            for window in windows:
                logits = self._typer.logits(equalised(mean_grey(part[window.place]), inside[window.place]))
                window.chances[:_NOT_ROAD] = _softmax(logits[:, 0, 0]) * window.chances[:_NOT_ROAD].sum()
        return windows

    def _look(
        self,
        grey: Plane,
        inside: Plane | None = None,
        place: tuple[slice, slice] = _ALL,
        again_from: float = 1,
    ) -> Window:
        seen = relief(grey[place], None if inside is None else inside[place])
        logits = self._engine.logits(seen)
        if _softmax(logits[:-1, 0, 0])[: len(CRACKED)].sum() > again_from:
            logits = (logits + self._engine.logits(cv2.flip(seen, 1))[..., ::-1]) / 2
        return Window(place, _softmax(logits[:-1, 0, 0]), 1 / (1 + np.exp(-logits[-1].clip(-20, 20))))


def _places(shape: tuple[int, ...], largest_px: float) -> list[tuple[slice, slice]]:
    """Overlapping squares that cover a picture, or just the picture if it is nearly one."""
    if max(shape) <= ONE_WINDOW_ASPECT * min(*shape, largest_px):
        return [_ALL]
    side = math.ceil(max(min(*shape, largest_px), SMALLEST_WINDOW * max(shape)))
    spares = [length - side if length > 1.15 * side else 0 for length in shape]
    tops, lefts = (np.linspace(0, spare, 1 + math.ceil(spare / side / STEP)).astype(int) for spare in spares)
    high, wide = (side if spare else length for spare, length in zip(spares, shape, strict=True))
    return [(slice(top, top + high), slice(left, left + wide)) for top, left in product(tops, lefts)]


def _softmax(logits: Values) -> Values:
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()
