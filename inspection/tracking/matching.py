"""The worker's job on a structure: pair its new photos, compare them, and settle its defects."""

import time
from collections.abc import Iterator

from django.db.models import Exists, OuterRef

from inspection import jobs
from inspection.models import Matching, Photo, State, Survey
from inspection.nudging import ask_for_matching
from inspection.summary import changing, locked
from inspection.tracking import examining, settling, shortlisting

SLICE_S = 20  # Then other photos get their turn.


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
    waiting = photos.filter(analysis__state__in=[State.QUEUED, State.RUNNING])
    surveys = Survey.objects.filter(Exists(unmatched), ~Exists(waiting), structure=structure_id)
    for survey in surveys.order_by("date", "pk"):
        yield from shortlisting.shortlist(survey)
        yield from examining.examine_due(structure_id)
        with changing(structure_id, rematch=False):
            paired = survey.photos.filter(matching=Photo.Matching.PAIRED)
            paired.update(matching=Photo.Matching.DONE, was_matched=True)
            settling.settle(structure_id)
    while True:  # Settling may ask for more pairs.
        yield from examining.examine_due(structure_id)
        if not settling.is_behind(structure_id):
            return
        with changing(structure_id, rematch=False):
            settling.settle(structure_id)
        yield
