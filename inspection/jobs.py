"""Running jobs exactly once on a queue that can lose or repeat messages."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, TypeVar

from django.apps import apps
from django.db import DatabaseError, connection
from django.db.models import F, QuerySet
from django.utils import timezone

from inspection.models import Analysis, Job, State
from inspection.models.jobs import LOST_AFTER
from inspection.nudging import nudge as nudge
from inspection.rating.upkeep import catch_up
from inspection.summary import changing
from ml.errors import InputError

JOBS = [model for model in apps.get_models() if issubclass(model, Job)]
QUEUES = sorted({job.queue for job in JOBS})
HEARTBEAT_EVERY_S = 5
MAX_ATTEMPTS = 3

AnyJob = TypeVar("AnyJob", bound=Job)
logger = logging.getLogger(__name__)


def run(model: type[AnyJob], pk: int, work: Callable[[AnyJob], None]) -> None:
    """Claim the job and do the work, which ends by calling `finish`. A repeated message does nothing."""
    claim = {"state": State.RUNNING, "attempts": F("attempts") + 1, "heartbeat_at": timezone.now()}
    if not model.objects.filter(pk=pk, state=State.QUEUED).update(**claim):
        return
    job = model.objects.get(pk=pk)
    try:
        with _heartbeat(job):
            work(job)
    except InputError as error:
        _fail(job, str(error))
    except Exception as error:
        logger.exception("%s %s failed", model.__name__, pk)
        _retry(
            job, f"An unexpected error stopped it ({type(error).__name__}). The server's log has the details."
        )


def finish(job: Job, **results: Any) -> bool:
    """False when the job was taken for lost and given to another worker, whose results then count."""
    return bool(_still_held(job).update(state=State.DONE, heartbeat_at=timezone.now(), **results))


def note(job: Job, **progress: Any) -> bool:
    """Save how far a long job has come. False when it is no longer this worker's."""
    return bool(_still_held(job).update(heartbeat_at=timezone.now(), **progress))


def pause(job: Job) -> None:
    """Put a long job that has made progress at the back of its queue, with its attempts restored."""
    if _still_held(job).update(state=State.QUEUED, attempts=0, nudged_at=timezone.now()):
        nudge(job)


def sweep(model: type[Job]) -> None:
    """Queue again what a dead worker held, and what the queue forgot. Rate what is out of date."""
    cutoff = timezone.now() - LOST_AFTER
    for job in model.objects.filter(state=State.RUNNING, heartbeat_at__lt=cutoff):
        _retry(job, "The worker stopped each time that it tried this, perhaps for lack of memory.")
    # While workers are busy, a job that waits is only in line.
    if not any(kind.is_being_worked() for kind in JOBS if kind.queue == model.queue):
        forgotten = model.objects.filter(state=State.QUEUED, nudged_at__lt=cutoff)
        for job in forgotten.only("pk").order_by("pk"):
            nudge(job)
        forgotten.update(nudged_at=timezone.now())
    if model is Analysis:
        catch_up()


def _still_held(job: Job) -> QuerySet[Job]:
    return type(job).objects.filter(pk=job.pk, state=State.RUNNING, attempts=job.attempts)


def _retry(job: Job, reason: str) -> None:
    if job.attempts >= MAX_ATTEMPTS:
        _fail(job, reason)
    elif _still_held(job).update(state=State.QUEUED, nudged_at=timezone.now()):
        nudge(job)


def _fail(job: Job, reason: str) -> None:
    structure = job.structure_id
    with changing(structure, rematch=job.changes_findings) if structure else nullcontext():
        _still_held(job).update(state=State.FAILED, reason=reason)


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_EVERY_S):
            with suppress(DatabaseError):  # The next beat may get through.
                _still_held(job).update(heartbeat_at=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
