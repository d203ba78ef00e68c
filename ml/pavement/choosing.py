"""Choosing a video's frames: one for each few metres, sharp, and not a repeat."""

import io
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from ml.arrays import Plane, Rgb
from ml.pavement import stops
from ml.pavement.area import RoadArea
from ml.pavement.planning import Plan
from ml.pavement.sources import MAX_MINUTES
from ml.photo import shrink
from ml.quality import judge
from ml.video.reading import Frame, open_clip

RETRY_EVERY_S, TICK_EVERY_S = 0.06, 5
JUDGED_PX, JUDGED_FROM_PX = 640, 320  # A crop has usually been enlarged, so its blur says nothing.
AS_SHARP, SHARPNESS_MEMORY = 0.45, 9
AS_JUDGED = 0.85


@dataclass
class Progress:
    """All that is needed to carry on later. It can be kept as JSON."""

    at_s: float = 0  # Within the video in hand.
    slot: float | None = None  # The last length of road that got a frame.
    sharpness: list[float] = field(default_factory=list)
    stood_s: list[float] = field(default_factory=list)
    repeats: int = 0
    unusable: int = 0


class Chooser:
    """For one video, which starts at `start_s` on the plan's timeline. It keeps `progress` up to date."""

    def __init__(
        self, plan: Plan, start_s: float, spacing_m: float, area: RoadArea | None, progress: Progress
    ) -> None:
        self._plan, self._start_s, self._spacing_m, self._area = plan, start_s, spacing_m, area
        self.progress = progress
        self._kept: Plane | None = None
        self._glance: Plane | None = None
        self._look_s = self._retry_s = 0.0
        self._failed_slot: float | None = None
        self._repeated_slot: float | None = None
        self._passed_sharpness = np.inf

    def frames(
        self, stream: io.BufferedIOBase, pinned_s: Sequence[float]
    ) -> Generator[Frame | None, None, None]:
        """None marks time passing, so that a caller can stop in a long halt.

        The frames at `pinned_s` are always given, each for its own length of road.
        """
        pins, taken, progress = set(pinned_s), set(map(self._slot, pinned_s)), self.progress

        def is_due(time_s: float) -> bool:
            return (
                time_s >= self._retry_s
                and (slot := self._slot(time_s)) != progress.slot
                and slot not in taken
            )

        with open_clip(stream, MAX_MINUTES) as clip:
            for frame in clip.frames(
                progress.at_s, lambda at_s: at_s in pins or at_s >= self._look_s or is_due(at_s)
            ):
                area = self._area or RoadArea.ahead(frame.pixels.shape)
                texture = stops.texture(frame.pixels, area)
                self._watch_for_stops(frame.time_s, texture)
                if self._failed_slot not in (None, self._slot(frame.time_s)):
                    progress.unusable, self._failed_slot = progress.unusable + 1, None
                is_kept = frame.time_s in pins or (
                    is_due(frame.time_s) and self._serves(frame, area, texture)
                )
                if is_kept or frame.time_s > progress.at_s + TICK_EVERY_S:
                    progress.at_s = frame.time_s + 0.002
                    yield frame if is_kept else None
        progress.unusable += self._failed_slot is not None

    def _slot(self, time_s: float) -> float:
        return self._plan.slot(self._start_s + time_s, self._spacing_m)

    def _watch_for_stops(self, time_s: float, texture: Plane) -> None:
        if time_s >= self._look_s:
            if self._glance is not None and stops.is_same(self._glance, texture):
                self.progress.stood_s.append(round(self._start_s + time_s - stops.LOOK_EVERY_S / 2, 2))
            self._glance, self._look_s = texture, (time_s // stops.LOOK_EVERY_S + 1) * stops.LOOK_EVERY_S

    def _serves(self, frame: Frame, area: RoadArea, texture: Plane) -> bool:
        """For its length of road. If it is unusable or a repeat, later frames of that length are tried."""
        slot, progress = self._slot(frame.time_s), self.progress
        is_same = self._kept is not None and stops.is_same(self._kept, texture)
        if is_same and self._plan.may_be_standing(self._start_s + frame.time_s):
            progress.repeats += slot != self._repeated_slot
            self._repeated_slot, self._retry_s = slot, self._look_s
            return False
        if badly_lit(frame.pixels, area) or self._is_blurred(frame.pixels):
            self._failed_slot, self._retry_s = slot, frame.time_s + RETRY_EVERY_S
            return False
        progress.slot, self._kept, self._failed_slot = slot, texture, None
        return True

    def _is_blurred(self, pixels: Rgb) -> bool:
        """Beside the frames just before, or in itself. That is slow to judge, and so is judged seldom."""
        sharpness, recent = _sharpness(pixels), self.progress.sharpness
        if recent and sharpness < AS_SHARP * np.median(recent):
            self.progress.sharpness = [0.99 * each for each in recent]  # A smoother road is soon believed.
            return True
        if sharpness < AS_JUDGED * self._passed_sharpness:
            if is_blurred(pixels):
                return True
            self._passed_sharpness = sharpness
        self.progress.sharpness = [*recent, sharpness][-SHARPNESS_MEMORY:]
        return False


def badly_lit(pixels: Rgb, area: RoadArea) -> str:
    """Why nothing could be seen in the road area, if so."""
    part, inside = area.cut(pixels)
    if min(part.shape[:2]) < 24:
        return "too_small"
    levels = cv2.cvtColor(part[::4, ::4], cv2.COLOR_RGB2GRAY)[inside[::4, ::4] > 0]
    if np.percentile(levels, 75) < 15:
        return "dark"
    return "glare" if (levels >= 252).mean() > 0.6 else "blurred" if levels.std() < 0.5 else ""


def is_blurred(pixels: Rgb) -> bool:
    """Judged on the whole frame, as sound asphalt has little detail."""
    return min(pixels.shape[:2]) >= JUDGED_FROM_PX and "blurred" in judge(shrink(pixels, JUDGED_PX)).problems


def _sharpness(pixels: Rgb) -> float:
    """Fine detail over coarse. A bump blurs one direction, so the weaker one counts."""
    grey = shrink(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 960)
    fine, coarse = (
        np.array([cv2.norm(cv2.Sobel(each, cv2.CV_16S, dx, dy), cv2.NORM_L2) for dx, dy in ((2, 0), (0, 2))])
        for each in (grey, cv2.pyrDown(cv2.pyrDown(grey)))
    )
    return round(float((fine / (coarse + 1)).min()), 3)
