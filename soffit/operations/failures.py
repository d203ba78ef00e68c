"""Jobs that a worker gave up on, and trying them again."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from inspection import changes
from inspection.history import editing
from inspection.jobs import JOBS, nudge
from inspection.models import Analysis, Job, Report, State, Video
from inspection.summary import changing
from ml.errors import InputError

KINDS = {model._meta.label_lower: model for model in JOBS}
LISTED = 50


@dataclass
class Failure:
    kind: str
    id: int
    name: str
    url: str
    reason: str
    attempts: int
    failed_at: datetime


def failed(model: type[Job]) -> QuerySet[Job]:
    """Without what no worker ever tried, such as half an upload, and what a later job has replaced."""
    jobs: Any = model.objects.live().filter(state=State.FAILED, attempts__gt=0, heartbeat_at__isnull=False)
    return jobs.filter(photo__analysis=F("pk")) if model is Analysis else jobs


def latest() -> list[Failure]:
    found: list[tuple[Any, type[Job], int]] = [
        (when, model, pk)
        for model in JOBS
        for when, pk in failed(model).order_by("-heartbeat_at").values_list("heartbeat_at", "pk")[:LISTED]
    ]
    found.sort(key=lambda each: each[0], reverse=True)
    return [_described(model.objects.get(pk=pk), when) for when, model, pk in found[:LISTED]]


def retry(user: Any, kind: str = "", pk: int | None = None) -> tuple[int, list[str]]:
    """One job, or all of them. Returns how many were queued, and why any other was not."""
    models: Iterable[type[Job]] = [KINDS[kind]] if kind else JOBS
    queued, refusals = 0, set()
    for model in models:
        chosen = failed(model) if pk is None else failed(model).filter(pk=pk)
        for each in list(chosen.values_list("pk", flat=True)):
            try:
                _retry(model.objects.get(pk=each), user)
                queued += 1
            except InputError as error:
                refusals.add(str(error))
    return queued, sorted(refusals)


def _retry(job: Job, user: Any) -> None:
    if isinstance(job, Analysis):
        changes.retry(job.photo, user)
        return
    with _guard(job):
        afresh = {"state": State.QUEUED, "attempts": 0, "reason": "", "nudged_at": timezone.now()}
        if type(job).objects.filter(pk=job.pk, state=State.FAILED).update(**afresh):
            nudge(job)


def _guard(job: Job) -> AbstractContextManager[None]:
    if isinstance(job, Video):
        return editing(job.survey)
    return changing(job.structure_id, rematch=False) if job.structure_id else nullcontext()


def _described(job: Job, when: datetime) -> Failure:
    if isinstance(job, Analysis):
        subject: Any = job.photo
    elif isinstance(job, Report | Video):
        subject = job.survey
    else:
        subject = job if hasattr(job, "get_absolute_url") else getattr(job, "structure", None)
    url = subject.get_absolute_url() if subject else ""
    return Failure(job._meta.label_lower, job.pk, str(job), url, job.reason, job.attempts, when)
