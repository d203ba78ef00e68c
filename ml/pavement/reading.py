"""A drive's frames, one for each few metres: sharp, new, typed, and with their cracks traced."""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from ml.arrays import Plane, Rgb
from ml.pavement import stops
from ml.pavement.area import RoadArea
from ml.pavement.classifier import Classifier
from ml.pavement.kinds import CRACKED
from ml.pavement.planning import Plan
from ml.pavement.sources import MAX_MINUTES
from ml.pavement.tracing import cracks_in
from ml.photo import read_photo, shrink
from ml.quality import judge
from ml.video.reading import open_clip

SPACING_M = 5.0
SPACING_LIMITS_M = (1, 25)
UNPLACED_EVERY_S = 1.0
RETRY_EVERY_S = 0.06
PICTURE_SIDE_PX = 2560
JUDGED_PX, JUDGED_FROM_PX = 640, 320  # A crop has usually been enlarged, so its blur says nothing.
AS_SHARP, SHARPNESS_MEMORY = 0.45, 9


@dataclass(frozen=True)
class Seen:
    time_s: float  # Within its file.
    pixels: Rgb
    area: RoadArea
    kind: str | None = None
    confidence: float | None = None
    problem: str = ""  # Why it has no kind: blurred, dark, glare, too_small or no_road.
    cracks: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Progress:
    """All that is needed to carry on later. It can be kept as JSON."""

    at_s: float = 0  # Within the video in hand.
    slot: float | None = None  # The last length of road that got a frame.
    sharpness: list[float] = field(default_factory=list)
    stood_s: list[float] = field(default_factory=list)
    repeats: int = 0
    unusable: int = 0


class Reader:
    def __init__(
        self,
        classifier: Classifier,
        plan: Plan,
        area: RoadArea | None,
        spacing_m: float = SPACING_M,
        progress: Progress | None = None,
    ) -> None:
        """With no `area`, a video is taken to look ahead, and each picture is judged for itself."""
        self._classifier = classifier
        self._plan, self._area, self._spacing_m = plan, area, spacing_m
        self.progress = progress or Progress()
        self._kept: Plane | None = None

    def picture(self, stream: Any, start_s: float, *, is_pinned: bool = False) -> Seen | None:
        """None for a repeat. An unusable picture is given back with its problem."""
        slot = self._slot(start_s, self._spacing_m / 2)
        if slot >= 0 and slot == self.progress.slot and not is_pinned:
            self.progress.repeats += 1
            return None
        pixels = read_photo(stream, max_side_px=PICTURE_SIDE_PX).pixels
        area = self._area or self._classifier.find_area(pixels)
        if problem := _problem(pixels, area):
            return Seen(0, pixels, area, problem=problem)
        self.progress.slot = slot
        return self._typed(0, pixels, area)

    def video(
        self, stream: io.BufferedIOBase, start_s: float, pinned_s: Sequence[float] = ()
    ) -> Iterator[Seen | None]:
        """From where its progress stands. None marks time passing, so that a caller can stop in a long halt.

        The frames at `pinned_s` are always given, each for its own length of road.
        """
        progress, pins = self.progress, set(pinned_s)
        taken = {self._slot(start_s + time_s) for time_s in pins}
        glance: Plane | None = None
        look_s = retry_s = 0.0
        failed_slot: float | None = None

        def is_due(time_s: float) -> bool:
            return (
                time_s >= retry_s
                and (slot := self._slot(start_s + time_s)) != progress.slot
                and slot not in taken
            )

        def is_wanted(time_s: float) -> bool:
            return time_s in pins or time_s >= look_s or is_due(time_s)

        with open_clip(stream, MAX_MINUTES) as clip:
            for frame in clip.frames(progress.at_s, is_wanted):
                time_s, pixels, seen = frame.time_s, frame.pixels, None
                area = self._area or RoadArea.ahead(pixels.shape)
                texture, slot = stops.texture(pixels, area), self._slot(start_s + time_s)
                if time_s >= look_s:
                    if glance is not None and stops.is_same(glance, texture):
                        progress.stood_s.append(round(start_s + time_s - stops.LOOK_EVERY_S / 2, 2))
                    glance, look_s = texture, (time_s // stops.LOOK_EVERY_S + 1) * stops.LOOK_EVERY_S
                if failed_slot not in (None, slot):
                    progress.unusable, failed_slot = progress.unusable + 1, None
                if time_s in pins:
                    seen = self._typed(time_s, pixels, area)
                elif is_due(time_s):
                    if self._is_repeat(texture, start_s + time_s):
                        progress.slot, progress.repeats = slot, progress.repeats + 1
                    elif self._is_shaken(pixels) or _problem(pixels, area):
                        failed_slot, retry_s = slot, time_s + RETRY_EVERY_S
                    else:
                        progress.slot, self._kept, failed_slot = slot, texture, None
                        seen = self._typed(time_s, pixels, area)
                progress.at_s = time_s + 0.002
                yield seen
        progress.unusable += failed_slot is not None

    def _slot(self, time_s: float, length_m: float | None = None) -> float:
        """Lengths of road count up from 0. Where the position is unknown, seconds count down instead."""
        metres = float(self._plan.travelled_m(np.array([time_s]))[0])
        return (
            -1 - time_s // UNPLACED_EVERY_S if math.isnan(metres) else metres // (length_m or self._spacing_m)
        )

    def _is_repeat(self, texture: Plane, time_s: float) -> bool:
        return (
            self._kept is not None
            and stops.is_same(self._kept, texture)
            and self._plan.may_be_standing(time_s)
        )

    def _is_shaken(self, pixels: Rgb) -> bool:
        """Against the frames just before. A bump blurs one direction, so the weaker one counts."""
        grey = shrink(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 960)
        fine, coarse = (
            np.array([cv2.norm(cv2.Sobel(each, cv2.CV_16S, *axis), cv2.NORM_L2) for axis in ((2, 0), (0, 2))])
            for each in (grey, cv2.pyrDown(cv2.pyrDown(grey)))
        )
        sharpness, recent = round(float((fine / (coarse + 1)).min()), 3), self.progress.sharpness
        is_shaken = bool(recent and sharpness < AS_SHARP * np.median(recent))
        if is_shaken:  # The memory fades, so that a road that is simply smoother is soon believed.
            self.progress.sharpness = [each * 0.99 for each in recent]
        else:
            self.progress.sharpness = [*recent, sharpness][-SHARPNESS_MEMORY:]
        return is_shaken

    def _typed(self, time_s: float, pixels: Rgb, area: RoadArea) -> Seen:
        verdict = self._classifier.classify(pixels, area)
        cracks = cracks_in(verdict.windows, area.cut(pixels)[1], area) if verdict.kind in CRACKED else []
        return Seen(
            time_s, pixels, area, verdict.kind, verdict.confidence, "" if verdict.kind else "no_road", cracks
        )


def _problem(pixels: Rgb, area: RoadArea) -> str:
    """Blur is judged on the whole frame, as sound asphalt has little detail; light, on the road."""
    part, inside = area.cut(pixels)
    if min(part.shape[:2]) < 24:
        return "too_small"
    levels = cv2.cvtColor(part[::4, ::4], cv2.COLOR_RGB2GRAY)[inside[::4, ::4] > 0]
    if np.percentile(levels, 75) < 15:
        return "dark"
    if (levels >= 252).mean() > 0.6:
        return "glare"
    is_blank = levels.std() < 0.5
    is_judged = min(pixels.shape[:2]) >= JUDGED_FROM_PX
    return (
        "blurred"
        if is_blank or (is_judged and "blurred" in judge(shrink(pixels, JUDGED_PX)).problems)
        else ""
    )
