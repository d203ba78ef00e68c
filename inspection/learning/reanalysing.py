"""Bringing a portfolio's unsigned surveys up to the models that it now uses."""

import time
from contextlib import suppress
from typing import Any

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Concat

from assets.models import Portfolio
from inspection import jobs
from inspection.analysing import analyse_again
from inspection.learning.choosing import in_use, version_of
from inspection.learning.models import PHOTO_TASKS, Reanalysis
from inspection.models import Photo, State, Survey
from ml.errors import InputError

TURN_S = 8


def outdated(portfolio: Portfolio) -> QuerySet[Photo]:
    """The photos of unsigned surveys that the models in use have not analysed, and are not about to."""
    versions = [version_of(in_use(portfolio.pk, task), task) for task in PHOTO_TASKS]
    return (
        Photo.objects.live()
        .filter(survey__structure__portfolio=portfolio, analysis__state__in=[State.DONE, State.FAILED])
        .exclude(survey__stage=Survey.Stage.SIGNED)
        .alias(versions=Concat(Value(" "), "analysis__model", Value(" ")))
        .exclude(Q(*(Q(versions__contains=f" {version} ") for version in versions)))
    )


def ask(portfolio: Portfolio, user: Any) -> Reanalysis:
    job = Reanalysis.objects.create(portfolio=portfolio, made_by=user)
    jobs.nudge(job)
    return job


def reanalyse(job: Reanalysis) -> None:
    ends_at, photos = time.monotonic() + TURN_S, outdated(job.portfolio)
    for survey in Survey.objects.filter(pk__in=photos.values("survey"), pk__gt=job.last_survey).order_by(
        "pk"
    ):
        with suppress(InputError):  # It has been signed meanwhile.
            job.queued += analyse_again(survey, job.made_by, photos)
        if not jobs.note(job, queued=job.queued, last_survey=survey.pk):
            return
        if time.monotonic() > ends_at:
            jobs.pause(job)
            return
    jobs.finish(job)
