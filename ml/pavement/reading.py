"""A drive's frames, typed and with their cracks traced."""

import io
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from ml.arrays import Plane, Rgb
from ml.pavement import stops
from ml.pavement.area import RoadArea
from ml.pavement.choosing import Chooser, Progress, badly_lit, is_blurred
from ml.pavement.classifier import Classifier
from ml.pavement.kinds import CRACKED
from ml.pavement.planning import Plan
from ml.pavement.tracing import cracks_in
from ml.photo import read_photo

PICTURE_SIDE_PX = 2560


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
class Reader:
    """With no `area`, a video is taken to look ahead, and each picture is judged for itself."""

    classifier: Classifier
    plan: Plan
    area: RoadArea | None
    spacing_m: float = 5
    progress: Progress = field(default_factory=Progress)
    _kept: tuple[float, Plane] | None = None  # The last picture's time and texture.

    def picture(self, stream: Any, start_s: float, *, is_pinned: bool = False) -> Seen | None:
        """None for a repeat. An unusable picture is given back with its problem.

        A camera may write one fix into several pictures, so those that share a position are compared.
        """
        slot = self.plan.slot(start_s, self.spacing_m / 2)
        is_near, kept = slot >= 0 and slot == self.progress.slot and not is_pinned, self._kept
        if is_near and (
            self.plan.basis != "pictures"
            or (kept and 0 < self.plan.apart_m(kept[0], start_s) < self.spacing_m)
        ):
            self.progress.repeats += 1
            return None
        pixels = read_photo(stream, max_side_px=PICTURE_SIDE_PX).pixels
        area = self.area or self.classifier.find_area(pixels)
        if problem := badly_lit(pixels, area) or "blurred" * is_blurred(pixels):
            return Seen(0, pixels, area, problem=problem)
        texture = stops.texture(pixels, area)
        if is_near and kept and stops.is_same(kept[1], texture):
            self.progress.repeats += 1
            return None
        self.progress.slot, self._kept = slot, (start_s, texture)
        return self._typed(0, pixels, area)

    def video(
        self, stream: io.BufferedIOBase, start_s: float, pinned_s: Sequence[float] = ()
    ) -> Iterator[Seen | None]:
        """As `Chooser.frames`, from where its progress stands. It decodes a frame ahead of typing."""
        chooser = Chooser(self.plan, start_s, self.spacing_m, self.area, _copy(self.progress))
        with closing(chooser.frames(stream, pinned_s)) as frames, ThreadPoolExecutor(1) as decoder:
            coming = decoder.submit(frames.__next__)
            while not isinstance(coming.exception(), StopIteration):
                frame, self.progress = coming.result(), _copy(chooser.progress)
                coming = decoder.submit(frames.__next__)
                if frame is None:
                    yield None
                else:
                    yield self._typed(
                        frame.time_s, frame.pixels, self.area or RoadArea.ahead(frame.pixels.shape)
                    )
        self.progress = chooser.progress

    def _typed(self, time_s: float, pixels: Rgb, area: RoadArea) -> Seen:
        verdict = self.classifier.classify(pixels, area)
        cracks = cracks_in(verdict.windows, area.cut(pixels)[1], area) if verdict.kind in CRACKED else []
        return Seen(
            time_s, pixels, area, verdict.kind, verdict.confidence, "" if verdict.kind else "no_road", cracks
        )


def _copy(progress: Progress) -> Progress:
    return replace(progress, stood_s=[*progress.stood_s])
