"""Choosing few frames that together show all that was filmed, each the sharpest that would do.

Following the view from frame to frame lays every frame on one plane. A short line of frames waits. When the
camera leaves the part of the oldest that no kept frame shows, the best of those that show it is kept.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ml.arrays import Plane, Rgb, Values
from ml.video.motion import SMALL_PX, Move, follow, grid, look, moved, recognise
from ml.video.reading import Frame

MAX_WAITING = 12  # Whole frames in memory.
_STEP = 0.06  # Of a view. Within one step, only the sharpest frame waits.
_MARGIN = 0.08  # A frame's edge does not count, so that neighbours overlap.
_NEW = 0.1  # A frame with less than this share unseen adds nothing.
_SERVES = 0.8  # The share of an unseen part that a frame must show, to stand in for it.
_AS_SHARP = 0.8
_CLOSER = 1.6  # From so much nearer, a place shows finer cracks, and is new.
_MAX_STRAIN = 0.25
_LOST_S = 0.3  # Frames that cannot be followed for so long are a new scene, and not a jolt.
_RECENT, _COMPARED = 2, 6


@dataclass(frozen=True)
class View:
    time_s: float
    pose: Move  # Onto the common plane.
    strain: float  # Summed from the start: the more between two views, the less their poses say.
    scene: int

    def as_json(self) -> list[Any]:
        return [self.time_s, self.pose.tolist(), self.strain, self.scene]


@dataclass(frozen=True)
class _Candidate:
    view: View
    frame: Frame
    small: Plane
    sharpness: float


class Picker:
    """`recall` gives back the pixels, at any size, of the frame that was kept at a time.

    To carry on later, pass the `bookmark` taken after a frame was kept, and read from `start_s`.
    """

    def __init__(self, recall: Callable[[float], Rgb | None], bookmark: dict[str, Any] | None = None) -> None:
        saved = {
            name: [View(time_s, np.array(pose), *rest) for time_s, pose, *rest in views]
            for name, views in (bookmark or {}).items()
        }
        self._recall = recall
        self._kept, self._recent = saved.get("kept", []), saved.get("recent", [])
        (self._start,) = saved.get("start", [View(0, np.eye(3), 0, 0)])
        self._waiting: list[_Candidate] = []
        self._step_from = self._start
        self._shape: tuple[int, ...] = ()

    @property
    def start_s(self) -> float:
        return self._start.time_s

    @property
    def bookmark(self) -> dict[str, Any]:
        views = {"kept": self._kept, "recent": self._recent, "start": [self._start]}
        return {name: [view.as_json() for view in each] for name, each in views.items()}

    def pick(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for candidate in self._followed(frames):
            self._line_up(candidate)
            yield from self._settle(candidate.view)
        yield from self._settle(None)

    def _followed(self, frames: Iterable[Frame]) -> Iterator[_Candidate]:
        last = stray = None
        for frame in frames:
            small, sharpness = look(frame.pixels)
            self._shape = small.shape
            if stray and frame.time_s - stray.frame.time_s >= _LOST_S:
                last, stray = stray, None
                yield last
            before = last.view if last else self._start
            step = follow(last.small, small) if last else (np.eye(3), 0.0)
            if step:
                view = View(frame.time_s, before.pose @ step[0], before.strain + step[1], before.scene)
                last, stray = _Candidate(view, frame, small, sharpness), None
                yield last
            elif not stray:
                view = replace(before, time_s=frame.time_s, scene=before.scene + 1)
                stray = _Candidate(view, frame, small, sharpness)
        if stray:
            yield stray

    def _line_up(self, candidate: _Candidate) -> None:
        view, start = candidate.view, self._step_from
        corners = grid(self._shape, 0, 2)
        shift = np.abs(moved(corners, np.linalg.inv(start.pose) @ view.pose) - corners) / self._shape[::-1]
        if not self._waiting or view.scene != start.scene or shift.max() + view.strain - start.strain > _STEP:
            self._waiting.append(candidate)
            self._step_from = view
        elif candidate.sharpness > self._waiting[-1].sharpness:
            self._waiting[-1] = candidate

    def _settle(self, now: View | None) -> Iterator[Frame]:
        """Keep frames for what the camera has left behind. With no `now`, the video is over."""
        while len(self._waiting) > (1 if now else 0):  # The newest may yet give way to a sharper one.
            oldest = self._waiting[0].view
            unseen = ~self._shown(oldest, self._recent)
            if unseen.mean() <= _NEW:
                del self._waiting[0]
                continue
            shares = [self._shown(oldest, [each.view])[unseen].mean() for each in self._waiting]
            if now and shares[-1] >= _SERVES and len(self._waiting) < MAX_WAITING:
                return
            able = [pair for pair in zip(shares, self._waiting, strict=True) if pair[0] >= _SERVES]
            enough = _AS_SHARP * max(each.sharpness for _, each in able)
            sharp = [(share, each) for share, each in able if each.sharpness >= enough]
            best = max(sharp, key=lambda pair: (pair[0], -self._shown(pair[1].view, self._recent).mean()))[1]
            is_new = not self._is_repeat(best)
            self._recent = [*self._recent, best.view][-_RECENT:]
            self._waiting = [each for each in self._waiting[1:] if each is not best]
            self._start = self._waiting[0].view if self._waiting else best.view
            if is_new:
                self._kept.append(best.view)
                yield best.frame

    def _shown(self, view: View, others: list[View]) -> Values:
        """For points all over the view, whether any of the others shows them."""
        return self._inside(_moves(view, others), _MARGIN)

    def _inside(self, moves: list[Move], margin: float) -> Values:
        points = grid(self._shape, _MARGIN + 0.02, 24)
        shown = np.zeros(len(points), bool)
        for move in moves:
            if np.linalg.det(move) > _CLOSER**-2:
                shown |= (np.abs(moved(points, move) / self._shape[::-1] - 0.5) <= 0.5 - margin).all(axis=1)
        return shown

    def _is_repeat(self, candidate: _Candidate) -> bool:
        """Whether the camera has come back. Poses drift, so they only say which frames to compare."""
        if any(view.time_s == candidate.view.time_s for view in self._kept):
            return True
        middle = np.array([self._shape[::-1]]) / 2
        back = np.linalg.inv(candidate.view.pose)
        apart = [float(np.linalg.norm(moved(middle, back @ view.pose) - middle)) for view in self._kept]
        moves = []
        for index in np.argsort(apart, kind="stable")[:_COMPARED]:
            earlier = self._recall(self._kept[index].time_s) if apart[index] < 1.5 * SMALL_PX else None
            if earlier is not None and (move := recognise(candidate.small, look(earlier)[0])) is not None:
                # Those kept just before and after it have not drifted from it.
                view = self._kept[index]
                moves += [step @ move for step in _moves(view, self._kept[max(index - 1, 0) : index + 2])]
        return bool(self._inside(moves, 0).mean() > 0.99)


def _moves(view: View, others: list[View]) -> list[Move]:
    """To those of the others whose poses can be trusted from there."""
    return [
        np.linalg.inv(other.pose) @ view.pose
        for other in others
        if other.scene == view.scene and abs(other.strain - view.strain) < _MAX_STRAIN
    ]
