"""A worker process: Celery, and beside it the sweep that finds work that was lost."""

import logging
import os
import sys
import threading
import time
import warnings

from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import close_old_connections

from inspection.analysing import load_analyser
from inspection.jobs import JOBS, sweep
from soffit import starting
from soffit.celery import app, prune_delivered_messages

SWEEP_EVERY_S = 10

logger = logging.getLogger(__name__)


def work(queues: list[str], device: str | None, *, until_input_closes: bool) -> None:
    settings.ANALYSIS_DEVICE = device
    if "analysis" in queues:
        load_analyser()  # A missing GPU stops the worker now, rather than failing every photo.
    starting.wait_for_migrations()
    starting.check_services()
    threading.Thread(target=_keep_sweeping, args=[queues], daemon=True).start()
    if until_input_closes:
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    # Celery objects to root because of pickled messages, which this app does not accept.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    options = ["--pool=solo", "--without-mingle", "--without-gossip", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", f"--queues={','.join(queues)}", *options])


def _keep_sweeping(queues: list[str]) -> None:
    while True:
        try:
            close_old_connections()
            for job in JOBS:
                if job.queue in queues:
                    sweep(job)
            prune_delivered_messages()
        except Exception:  # The database may be restarting. The next sweep does the same work.
            logger.exception("The sweep failed")
        time.sleep(SWEEP_EVERY_S)


def _exit_with_parent() -> None:
    """The pipe closes even when the parent is killed outright. An unfinished job is swept up later."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)
