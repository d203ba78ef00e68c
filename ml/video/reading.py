"""The one place where video files become pixels: upright 8-bit RGB frames with their true times."""

import io
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cv2

from ml.arrays import Rgb
from ml.errors import InputError
from ml.video.containers import DEMUXERS, check_container

MAX_MINUTES = 60
MAX_MEGAPIXELS = 21  # 6K.
_SHORTEST_STEP_S = 0.03  # Of 60 frames a second, every other one is looked at.
_DAMAGED = "The video is cut short or damaged, or its codec is not supported. Copy it from the camera again."


@dataclass(frozen=True)
class Frame:
    time_s: float
    pixels: Rgb


class Clip:
    def __init__(self, capture: cv2.VideoCapture, max_minutes: float) -> None:
        self._capture, self._max_minutes = capture, max_minutes
        count, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        self._frame_s = 1 / rate if 0 < rate < math.inf else 0
        self.duration_s = count * self._frame_s if count > 0 else None  # A browser's recording states none.

    def frames(self, start_s: float = 0, wanted: Callable[[float], bool] | None = None) -> Iterator[Frame]:
        """One at a time. Raises `InputError` after the last if the file holds less than it says.

        `wanted` chooses among them by time, which saves making pixels of the others.
        """
        latest_s, due_s = None, start_s - 0.001
        grabbed = self._seek(start_s)
        while grabbed:
            latest_s = self._time_s()
            _check_length(latest_s, self._max_minutes)
            if latest_s >= due_s and (wanted is None or wanted(round(latest_s, 3))):
                decoded, pixels = self._capture.retrieve()
                if not decoded:
                    raise InputError(_DAMAGED)
                _check_size(*pixels.shape[:2])
                due_s = latest_s + (0.001 if wanted else _SHORTEST_STEP_S)
                yield Frame(round(latest_s, 3), cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))
            grabbed = self._capture.grab()
        if latest_s is None:
            raise InputError(_DAMAGED)
        # A trimmed video counts frames that it does not show.
        if self.duration_s and self.duration_s - self._frame_s - latest_s > min(2, 0.1 * self.duration_s):
            raise InputError(
                f"Only the first {latest_s:.0f} of its {self.duration_s:.0f} seconds could be read. "
                "Copy it from the camera again."
            )

    def measure_s(self) -> float:
        """For a video that states no duration: by going through it."""
        latest_s = 0.0
        while self._capture.grab():
            _check_length(latest_s := self._time_s(), self._max_minutes)
        return latest_s + self._frame_s

    def _seek(self, time_s: float) -> bool:
        """Grab a frame at or before that time. OpenCV counts frames, so a variable rate can overshoot."""
        for earlier_s in (1, 10, time_s):
            if time_s:
                self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * max(time_s - earlier_s, 0))
            if self._capture.grab() and (earlier_s >= time_s or self._time_s() <= time_s):
                return True
        return False

    def _time_s(self) -> float:
        return self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000


@contextmanager
def open_clip(stream: io.BufferedIOBase, max_minutes: float | None = None) -> Iterator[Clip]:
    """From a seekable stream. FFmpeg is allowed the plain containers, and no other file or host."""
    stream.seek(0)
    check_container(stream.read(12))
    stream.seek(0)
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = f"format_whitelist;{DEMUXERS}|protocol_whitelist;none"
    source: Any = stream  # OpenCV's stubs leave out the Python streams that it takes.
    capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, [])
    try:
        if not capture.isOpened():
            raise InputError(_DAMAGED)
        max_minutes = max_minutes or MAX_MINUTES
        clip = Clip(capture, max_minutes)
        _check_length(clip.duration_s or 0, max_minutes)
        _check_size(capture.get(cv2.CAP_PROP_FRAME_HEIGHT), capture.get(cv2.CAP_PROP_FRAME_WIDTH))
        yield clip
    finally:
        capture.release()


def _check_length(seconds: float, max_minutes: float) -> None:
    if seconds > 60 * max_minutes:
        raise InputError(f"The video is over the limit of {max_minutes} minutes. Split it.")


def _check_size(height: float, width: float) -> None:
    if height * width > MAX_MEGAPIXELS * 1e6:
        raise InputError(
            f"The video is {width:.0f}x{height:.0f} pixels; the limit is {MAX_MEGAPIXELS} megapixels."
        )
