"""The worker's job on a structure: pair its new photos, compare them, and settle its defects."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from django.db.models import Exists, OuterRef, Q

from inspection import jobs
from inspection.models import Matching, Photo, State, Survey
from inspection.nudging import ask_for_matching
from inspection.summary import locked, write_due_summary
from inspection.tracking import bridging, examining, settling, shortlisting

SLICE_S = 20  # Then other photos get their turn.
PAUSE_S = 0.1  # The longest that SQLite sleeps between two tries at the lock.
_IS_WAITING = Q(analysis__state__in=[State.QUEUED, State.RUNNING])


def match(job: Matching) -> None:
    Matching.objects.filter(pk=job.pk).update(is_overtaken=False)
    deadline = time.monotonic() + SLICE_S
    for _ in _steps(job.structure_id):
        if time.monotonic() > deadline:
            jobs.pause(job)
            return
    with locked(job.structure_id):
        if jobs.finish(job) and Matching.objects.filter(pk=job.pk, is_overtaken=True).exists():
            ask_for_matching(job.structure_id)


def _steps(structure_id: int) -> Iterator[None]:
    """Each step is saved before it yields. Older surveys go first, so that later ones know what to seek."""
    photos = Photo.objects.live().filter(survey=OuterRef("pk"))
    unmatched = photos.filter(analysis__state=State.DONE).exclude(matching=Photo.Matching.DONE)
    waiting = photos.filter(_IS_WAITING)
    surveys = Survey.objects.filter(Exists(unmatched), ~Exists(waiting), structure=structure_id)
    locking = partial(_in_turn, structure_id)
    for survey in surveys.order_by("date", "pk"):
        yield from shortlisting.shortlist(survey)
        yield from examining.examine_due(structure_id)
        paired = survey.photos.filter(matching=Photo.Matching.PAIRED)
        with locked(structure_id):
            paired.update(was_matched=True)
        yield from settling.steps(structure_id, locking)
        write_due_summary(structure_id)  # Whoever waits for these photos then finds the map up to date.
        with locked(structure_id):
            paired.update(matching=Photo.Matching.DONE)
    is_behind = True
    while is_behind:  # Settling may ask for more pairs.
        yield from examining.examine_due(structure_id)
        is_behind = False
        for _ in settling.steps(structure_id, locking):
            is_behind = True
            yield
        is_behind |= bridging.bridge(structure_id)
    if not Photo.objects.filter(_IS_WAITING, survey__structure=structure_id).exists():
        write_due_summary(structure_id)  # During an upload, the sweep does it less often.


@contextmanager
def _in_turn(structure_id: int) -> Iterator[None]:
    """SQLite has no line of writers: one that takes the lock again at once would keep all others out."""
    started = time.monotonic()
    with locked(structure_id):
        yield
        Matching.objects.filter(structure=structure_id).update(is_summary_due=True)
    time.sleep(min(PAUSE_S, (time.monotonic() - started) / 4))
