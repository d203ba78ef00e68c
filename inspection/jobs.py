"""Running jobs exactly once on a queue that can lose or repeat messages."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, TypeVar

from django.apps import apps
from django.db import Error as DatabaseFault
from django.db import connection
from django.db.models import F, QuerySet
from django.utils import timezone

from inspection.models import Analysis, Job, State
from inspection.models.jobs import LOST_AFTER
from inspection.nudging import nudge as nudge
from inspection.outages import is_outage
from inspection.rating.upkeep import catch_up
from inspection.summary import changing
from ml.errors import InputError

JOBS = [model for model in apps.get_models() if issubclass(model, Job)]
QUEUES = sorted({job.queue for job in JOBS})
HEARTBEAT_EVERY_S = 5
MAX_ATTEMPTS = 5
OUTAGE_PAUSE_S = 3

AnyJob = TypeVar("AnyJob", bound=Job)
logger = logging.getLogger(__name__)
_in_hand: dict[int, Job] = {}  # By thread.


def run(model: type[AnyJob], pk: int, work: Callable[[AnyJob], None]) -> None:
    """Claim the job and do the work, which ends by calling `finish`. A repeated message does nothing."""
    claim = {"state": State.RUNNING, "attempts": F("attempts") + 1, "heartbeat_at": timezone.now()}
    if not model.objects.filter(pk=pk, state=State.QUEUED).update(**claim):
        return
    job, started = model.objects.get(pk=pk), time.monotonic()
    about = {"job": model.__name__, "job_id": pk, "attempt": job.attempts}
    try:
        with _holding(job):
            work(job)
    except InputError as error:
        logger.warning("%s %s failed: %s", model.__name__, pk, error, extra=about)
        _fail(job, str(error))
    except Exception as error:
        if is_outage(error):
            logger.warning("%s %s will wait for: %s", model.__name__, pk, error, extra=about)
            _wait_out(job)
            return
        logger.exception("%s %s failed", model.__name__, pk, extra=about)
        _retry(
            job, f"An unexpected error stopped it ({type(error).__name__}). The server's log has the details."
        )
    else:
        seconds = round(time.monotonic() - started, 3)
        logger.info("%s %s took %s s", model.__name__, pk, seconds, extra=about | {"seconds": seconds})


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


def give_back_all() -> None:
    """For a worker that is asked to stop, which is no fault of its jobs."""
    for job in list(_in_hand.values()):
        _give_back(job)


def sweep(model: type[Job]) -> None:
    """Queue again what a dead worker held. Rate what is out of date."""
    for job in model.objects.filter(state=State.RUNNING, heartbeat_at__lt=timezone.now() - LOST_AFTER):
        about = {"job": model.__name__, "job_id": job.pk, "attempt": job.attempts}
        logger.warning("%s %s lost its worker", model.__name__, job.pk, extra=about)
        _retry(job, "The worker stopped each time that it tried this, perhaps for lack of memory.")
    if model is Analysis:
        catch_up()


def _still_held(job: Job) -> QuerySet[Job]:
    return type(job).objects.filter(pk=job.pk, state=State.RUNNING, attempts=job.attempts)


def _give_back(job: Job) -> None:
    """Without counting the attempt."""
    if _still_held(job).update(state=State.QUEUED, attempts=job.attempts - 1, nudged_at=timezone.now()):
        nudge(job)


def _wait_out(job: Job) -> None:
    """A full disk or a lost database must not fail a photo, however long it lasts."""
    while True:
        time.sleep(OUTAGE_PAUSE_S)
        try:
            return _give_back(job)
        except DatabaseFault as error:
            if not is_outage(error):
                raise
            connection.close()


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
def _holding(job: Job) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_EVERY_S):
            with suppress(DatabaseFault):  # The next beat may get through.
                _still_held(job).update(heartbeat_at=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    _in_hand[threading.get_ident()] = job
    try:
        yield
    finally:
        del _in_hand[threading.get_ident()]
        done.set()
