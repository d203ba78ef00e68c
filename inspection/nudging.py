"""Telling a worker that there is a job. The row is the truth, so a lost message only delays it."""

from celery import current_app
from django.db import transaction
from django.utils import timezone

from inspection.models import Job, Matching, Photo, State


def nudge(job: Job) -> None:
    """Once the job is committed. If that fails, the sweep tries again."""

    def send() -> None:
        current_app.send_task(job.task, [job.pk], queue=job.queue)

    transaction.on_commit(send, robust=True)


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
