"""A worker process: Celery hears of new jobs, a pool of threads does them, and a sweep finds lost ones."""

import logging
import os
import socket
import sys
import threading
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import psutil
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import Error as DatabaseFault
from django.db import close_old_connections

from inspection import jobs
from inspection.analysing import load_analyser
from ml.engines import available_cores, require_torch, share_cores
from soffit import starting
from soffit.celery import app, tidy_embedded_queue
from soffit.operations.models import Worker
from soffit.pool import BYTES_PER_PIXEL, JOB_BYTES, Pool, log_trouble

SWEEP_EVERY_S = 10
GRACE_S = 3  # For the jobs in hand, when stopping.
_USUAL_PIXELS = 20_000_000

logger = logging.getLogger(__name__)


def work(queues: list[str], device: str | None, at_once: int | None, *, until_input_closes: bool) -> NoReturn:
    settings.ANALYSIS_DEVICE = device
    memory_bytes = _memory_bytes() // 2
    at_once = at_once or _default_jobs(device, memory_bytes)
    if device:
        require_torch(device)  # A missing GPU stops the worker now, rather than failing every job.
    if "analysis" in queues:
        share_cores(at_once)
        load_analyser()
    starting.wait_for_migrations()
    starting.check_services()
    app.loader.import_default_modules()
    _give_way()
    name = f"{socket.gethostname()}:{os.getpid()}"
    me = Worker(name=name, queues=queues, device=device or "", jobs=at_once)
    pool = Pool(queues, at_once, memory_bytes)
    threading.Thread(target=pool.keep_busy, daemon=True).start()
    threading.Thread(target=_keep_sweeping, args=[me], daemon=True).start()
    if until_input_closes:
        threading.Thread(target=_leave_with_parent, args=[me, pool], daemon=True).start()
    # Celery objects to root because of pickled messages, which this app does not accept.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    options = ["--pool=solo", "--without-mingle", "--without-gossip", "--without-heartbeat"]
    try:
        status = app.worker_main(["--quiet", "worker", f"--queues={','.join(queues)}", *options])
    except SystemExit as stop:
        status = stop.code
    except Exception:
        logger.exception("The worker stopped")
        status = 1
    _leave(me, pool, GRACE_S, 1 if status else 0)


def _give_way() -> None:
    """To pages, when every core has a photo. Only a little: a job may hold a lock that a page waits for."""
    with suppress(psutil.AccessDenied):  # It is lower already.
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))


def _default_jobs(device: str | None, memory_bytes: int) -> int:
    wanted = max(available_cores(), 2 if device else 1)  # One job decodes while another has the device.
    return max(1, min(wanted, memory_bytes // (JOB_BYTES + BYTES_PER_PIXEL * _USUAL_PIXELS)))


def _memory_bytes() -> int:
    """The machine's, or its container's limit."""
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def _keep_sweeping(me: Worker) -> None:
    while True:
        try:
            close_old_connections()
            me.report()
            for job in jobs.JOBS:
                if job.queue in me.queues:
                    jobs.sweep(job)
            tidy_embedded_queue()
        except Exception as error:  # The database may be restarting. The next sweep does the same work.
            log_trouble("The sweep", error)
        time.sleep(SWEEP_EVERY_S)


def _leave_with_parent(me: Worker, pool: Pool) -> None:
    """The pipe closes even when the parent is killed outright."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    _leave(me, pool, 0, 0)


def _leave(me: Worker, pool: Pool, grace_s: float, status: int) -> NoReturn:
    pool.stop(grace_s)
    with suppress(DatabaseFault):  # Another worker's sweep will find them.
        jobs.give_back_all()
        me.leave()
    os._exit(status)  # A thread in the middle of a job cannot be stopped in any other way.
