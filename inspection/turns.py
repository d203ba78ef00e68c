"""Whose turn it is. Each survey's photos form a line, as does each other kind of job.

Lines share a worker's time equally, so a survey of ten photos does not wait for one of ten thousand.
"""

import time
from collections import Counter, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Exists, OuterRef
from django.utils import timezone

from inspection.jobs import JOBS
from inspection.models import Analysis, Job, Matching, State
from inspection.models.jobs import LOST_AFTER

Line = tuple[type[Job], int]
_STALE_AFTER_S = 5


@dataclass(frozen=True)
class Turn:
    model: type[Job]
    pk: int
    attempts: int = field(compare=False)
    survey_id: int = field(default=0, compare=False)
    pixels: int = field(default=0, compare=False)

    @property
    def line(self) -> Line:
        return self.model, self.survey_id


class Turns:
    """One worker's view of one queue. Another worker may take a job first, which claiming it then shows."""

    def __init__(self, queue: str) -> None:
        self._models = [model for model in JOBS if model.queue == queue]
        self._lines: dict[Line, deque[Turn]] = {}
        self._used_s: dict[Line, float] = {}
        self._read_again_at = 0.0

    def next(self, in_hand: Collection[Turn]) -> Turn | None:
        if not any(self._lines.values()) or time.monotonic() > self._read_again_at:
            self._read(in_hand)
        held = Counter(turn.line for turn in in_hand)
        lines = [line for line, turns in self._lines.items() if turns]
        first = min(lines, key=lambda line: (held[line], self._used_s[line]), default=None)
        return self._lines[first][0] if first else None

    def take(self, turn: Turn) -> None:
        self._lines[turn.line].popleft()

    def charge(self, turn: Turn, seconds: float) -> None:
        self._used_s[turn.line] += seconds

    def _read(self, in_hand: Collection[Turn]) -> None:
        started = time.monotonic()
        lines: dict[Line, deque[Turn]] = {turn.line: deque() for turn in in_hand}
        for model in self._models:
            for turn in _waiting(model):
                if turn not in in_hand:
                    lines.setdefault(turn.line, deque()).append(turn)
        # A new line goes next, but with no credit for the time before it came.
        least_s = min((self._used_s[line] for line in lines if line in self._used_s), default=0)
        self._lines, self._used_s = lines, {line: self._used_s.get(line, least_s - 1e-3) for line in lines}
        # However long the queue, reading it takes a small share of the time.
        self._read_again_at = started + min(30 * (time.monotonic() - started), _STALE_AFTER_S)


def _waiting(model: type[Job]) -> Iterator[Turn]:
    jobs: Any = model.objects.filter(state=State.QUEUED).order_by("nudged_at", "pk")
    if model is Matching:
        # Every analysed photo asks for it again, and it has little to do until the survey's last.
        photos = Analysis.objects.filter(state=State.QUEUED, photo__survey__structure=OuterRef("structure"))
        jobs = jobs.exclude(Exists(photos), nudged_at__gt=timezone.now() - LOST_AFTER)
    if model is Analysis:
        rows = jobs.values_list("pk", "attempts", "photo__survey", "photo__width", "photo__height")
        return (Turn(model, pk, tries, survey, width * height) for pk, tries, survey, width, height in rows)
    return (Turn(model, pk, tries) for pk, tries in jobs.values_list("pk", "attempts"))
