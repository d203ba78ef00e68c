"""Training batches: real crops, windows cut from whole frames, and synthetic cracks on sound road."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ml.arrays import Plane, Rgb, Values
from ml.pavement import synthetic
from ml.pavement.examples import Box, Example
from ml.pavement.kinds import KINDS, NORMAL
from ml.pavement.relief import WINDOW_PX, equalised, relief
from ml.photo import resize

NOT_ROAD = len(KINDS)
SMOOTHED_SHARE = 0.2  # Of sound road, with or without synthetic cracks.
FORWARD_SOURCES = ("rddcz",)
# As shares of a labelled frame's height.
SCENERY_TO, ROAD_FROM, ROAD_TO = 0.58, 0.6, 0.9


@dataclass(frozen=True)
class Mix:
    """Shares of the windows."""

    labels: tuple[float, ...]  # Each kind, then what is not a road.
    drawn: tuple[float, ...]  # Of each kind's, those with synthetic cracks.
    cluttered: float
    from_frames: float
    view: Callable[[Plane, Plane], Rgb] = relief


BROAD = Mix((0.2, 0.22, 0.1, 0.17, 0.25, 0.06), (0.25, 0.25, 0.45, 0.25, 0), 0.25, 0.3)
MOSTLY_REAL = Mix((0.19, 0.2, 0.14, 0.18, 0.24, 0.05), (0.12, 0.12, 0.3, 0.15, 0), 0.15, 0.2)
EQUALISED = Mix((0.2, 0.21, 0.15, 0.19, 0.25, 0), MOSTLY_REAL.drawn, 0.15, 0.2, equalised)


class Sampler:
    def __init__(
        self, crops: list[Example], frames: list[Example], size: int, mix: Mix, seed: int = 0
    ) -> None:
        self._size, self._frames, self._mix, self._seed = size, frames, mix, seed
        self._crops: dict[str | None, list[Example]] = defaultdict(list)
        self._boxes: dict[str, list[tuple[Example, Box]]] = defaultdict(list)
        for crop in crops:
            self._crops[crop.kind].append(crop)
        for frame in frames:
            for box in frame.boxes:
                self._boxes[box.kind].append((frame, box))

    def __getitem__(self, step: int) -> tuple[Rgb, Values, Plane]:
        """Pixels, labels and the synthetic cracks' masks: the same for a step, whoever cuts it."""
        rng = np.random.default_rng([step, self._seed])
        labels = rng.choice(NOT_ROAD + 1, self._size, p=self._mix.labels)
        if not self._frames:
            labels[labels == NOT_ROAD] = KINDS.index(NORMAL)
        pixels, masks = zip(*(self._window(rng, label) for label in labels), strict=True)
        return np.stack(pixels), labels, np.stack(masks)

    def _window(self, rng: Generator, label: int) -> tuple[Rgb, Plane]:
        mask: Plane = np.zeros((WINDOW_PX, WINDOW_PX), bool)
        if label == NOT_ROAD:
            grey = self._scenery(rng)
        elif rng.random() < self._mix.drawn[label]:
            sound, is_forward = self._real(rng, NORMAL, frame_share=0)  # A window may miss the road.
            grey, mask = synthetic.add_cracks(
                rng, _perhaps_smoothed(rng, sound), KINDS[label], forward=is_forward
            )
        else:
            grey = self._real(rng, KINDS[label], self._mix.from_frames)[0]
            if KINDS[label] == NORMAL:
                grey = _perhaps_smoothed(rng, grey)
        if rng.random() < self._mix.cluttered:
            grey = synthetic.add_clutter(rng, grey)
        inside = _marked_area(rng) if rng.random() < 0.15 else np.ones_like(mask)
        cells = (mask & inside).reshape(WINDOW_PX // 2, 2, -1, 2).any(axis=(1, 3))
        return self._mix.view(_reshoot(rng, grey), inside), np.asarray(cells, np.float32)

    def _real(self, rng: Generator, kind: str, frame_share: float) -> tuple[Plane, bool]:
        if rng.random() < frame_share and (window := self._from_frame(rng, kind)) is not None:
            return _jitter(rng, window, 0.95), True
        crop = self._crops[kind][rng.integers(len(self._crops[kind]))]
        is_forward = crop.source in FORWARD_SOURCES
        grey = crop.grey
        if not is_forward:  # From above, a quarter turn swaps along and across, and changes nothing else.
            other = {"transverse": "longitudinal", "longitudinal": "transverse"}.get(kind, kind)
            turned = [each for each in self._crops[other] if each.source not in FORWARD_SOURCES]
            if turned and rng.random() < 0.35:
                grey = cv2.transpose(turned[rng.integers(len(turned))].grey)
            grey = cv2.flip(grey, 0) if rng.random() < 0.5 else grey
        return _jitter(rng, grey, 0.6 if kind == NORMAL else 0.78), is_forward

    def _from_frame(self, rng: Generator, kind: str) -> Plane | None:
        """A window on a box of that kind and no other, or on no box at all."""
        for _ in range(8 if self._boxes[kind] or (kind == NORMAL and self._frames) else 0):
            if kind == NORMAL:
                frame, box = self._frames[rng.integers(len(self._frames))], None
            else:
                frame, box = self._boxes[kind][rng.integers(len(self._boxes[kind]))]
            height, width = frame.grey.shape
            side = min(rng.uniform(0.17, 0.29) * height, width)
            x, y = rng.uniform(0, width), (ROAD_FROM + ROAD_TO) / 2 * height + rng.normal(0, 0.08) * side
            if box:
                x = (
                    rng.uniform(0.25, 0.75) * (box.right - box.left)
                    + box.left
                    + rng.uniform(-0.3, 0.3) * side
                )
                y = np.clip(y, box.bottom - 0.5 * side, None) if box.bottom - box.top < side else y
                y = np.clip(y, box.top - 0.2 * side, box.bottom + 0.2 * side)
            left, top = np.clip((x - side / 2, y - side / 2), 0, (width - side, height - side)).astype(int)
            if not any(
                each.kind != kind and left < each.right < left + side + each.right - each.left
                for each in frame.boxes
            ):
                return frame.grey[top : top + int(side), left : left + int(side)]
        return None

    def _scenery(self, rng: Generator) -> Plane:
        """Trees and buildings, or a whole view with the road in it."""
        grey = self._frames[rng.integers(len(self._frames))].grey
        height, width = grey.shape
        side = min(int(rng.uniform(0.2, 0.5) * height), width)
        top, left = int(rng.uniform(0.5, 1) * (SCENERY_TO * height - side)), rng.integers(width - side + 1)
        window = grey[top : top + side, left : left + side]
        if rng.random() < 0.3 or window.std() < 30:  # Bare sky looks like smooth road.
            return _jitter(rng, grey[int(rng.uniform(0, 0.35) * height) :], 0.7)
        return _jitter(rng, window, 0.9)


def _jitter(rng: Generator, grey: Plane, least: float) -> Plane:
    """A part of it, slightly turned and perhaps mirrored. No turn is enough to change a crack's kind."""
    size = round(1.25 * WINDOW_PX)
    shares = rng.uniform(least, 1, 2)
    shift = (1 - shares) * rng.uniform(-0.5, 0.5, 2) * size
    turn = rng.normal(0, 0.05, 2)
    linear = np.array([[rng.choice([-1, 1]), 2 * turn[0]], [turn[1], 1]]) * shares[:, None] * size / WINDOW_PX
    move = np.column_stack([linear, size / 2 + shift - linear.sum(axis=1) * WINDOW_PX / 2])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    source = resize(grey, size, size).astype(np.float32)
    return cv2.warpAffine(source, move, (WINDOW_PX, WINDOW_PX), flags=flags, borderMode=cv2.BORDER_REFLECT)


def _perhaps_smoothed(rng: Generator, grey: Plane) -> Plane:
    """Video codecs wipe the grain from asphalt, keep the edges of paint, and leave faint blocks."""
    if rng.random() >= SMOOTHED_SHARE:
        return grey
    side = int(rng.uniform(0.5, 1) * WINDOW_PX)
    small = resize(grey, side, side)
    calm = cv2.bilateralFilter(cv2.bilateralFilter(small, 9, 18, 4), 9, 12, 4)
    levels = (calm + rng.uniform(0, 0.3) * (small - calm)).clip(0, 255).astype(np.uint8)
    coded = cv2.imencode(".jpg", levels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))])[1]
    decoded = np.asarray(cv2.imdecode(coded, cv2.IMREAD_GRAYSCALE), np.float32)
    return cv2.resize(decoded, (WINDOW_PX, WINDOW_PX))


def _reshoot(rng: Generator, grey: Plane) -> Plane:
    grey = 255 * (grey.clip(0, 255) / 255) ** rng.uniform(0.75, 1.3) * rng.uniform(0.75, 1.2)
    if (chance := rng.random()) < 0.25:
        grey = cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.4, 1))
    elif chance < 0.45:
        grey = grey + rng.uniform(0.3, 1.2) * (grey - cv2.GaussianBlur(grey, (0, 0), 1.5))
    if rng.random() < 0.25:
        grey = grey + rng.uniform(0.3, 2) * rng.standard_normal(grey.shape, np.float32)
    return (grey + 0.5).clip(0, 255).astype(np.uint8)


def _marked_area(rng: Generator) -> Plane:
    """A window at the slanting side of a marked road area."""
    ys, xs = np.ogrid[:WINDOW_PX, :WINDOW_PX]
    inside = xs / rng.uniform(0.2, 0.8) + ys / rng.uniform(0.3, 1) > WINDOW_PX
    return inside[:, :: rng.choice([-1, 1])]
