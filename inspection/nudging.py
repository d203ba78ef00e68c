"""Telling a worker that there is a job. The row is the truth, so a lost message only delays it."""

import logging
import threading

from celery import current_app
from django.db import transaction
from django.utils import timezone

from inspection.models import Job, Matching, Photo, State

bell = threading.Event()  # In a worker, it is set when there may be a job to start.

logger = logging.getLogger(__name__)


def nudge(job: Job) -> None:
    """Once the job is committed. The message names no job: the worker takes the one whose turn it is."""

    def send() -> None:
        try:
            current_app.send_task("inspection.tasks.look_for_work", queue=job.queue, retry=False)
        except Exception as error:  # Each transport has its own.
            logger.warning("The broker took no message, so a job will start a little later: %s", error)

    transaction.on_commit(send)


def ask_for_matching(structure_id: int) -> None:
    """Call with the structure locked."""
    jobs = Matching.objects.filter(structure=structure_id)
    job = jobs.only("state").first()
    if job is None:
        if Photo.objects.filter(survey__structure=structure_id).exists():
            nudge(Matching.objects.create(structure_id=structure_id))
    elif job.is_waiting:
        jobs.update(is_overtaken=True)
    else:
        jobs.update(state=State.QUEUED, attempts=0, reason="", nudged_at=timezone.now())
        nudge(job)
