"""A worker's threads, and which job may start on one.

Photos run several at once, so that decoding and measuring overlap with inference. Each other queue has
one thread of its own, so a report never waits for a photo.
"""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait

from django.db import close_old_connections

from inspection.nudging import bell
from inspection.outages import is_outage
from inspection.turns import Turn, Turns
from soffit.celery import app

LOOK_EVERY_S = 2  # A message may have been lost, or have gone to a busy worker.
JOB_BYTES, BYTES_PER_PIXEL = 200 * 2**20, 10

logger = logging.getLogger(__name__)


class Pool:
    def __init__(self, queues: list[str], jobs: int, memory_bytes: int) -> None:
        self._room = {queue: jobs if queue == "analysis" else 1 for queue in queues}
        self._turns = {queue: Turns(queue) for queue in queues}
        self._memory_bytes = memory_bytes
        self._threads = ThreadPoolExecutor(sum(self._room.values()), "job")
        self._in_hand: dict[Turn, Future[float]] = {}
        self._stopping = threading.Event()
        self._starting = threading.Lock()

    def keep_busy(self) -> None:
        while not self._stopping.is_set():
            bell.clear()
            try:
                close_old_connections()
                with self._starting:
                    self.start_what_fits()
            except Exception as error:
                log_trouble("Looking for work", error)
                time.sleep(LOOK_EVERY_S)
            bell.wait(LOOK_EVERY_S)

    def start_what_fits(self) -> None:
        for turn in [turn for turn, future in self._in_hand.items() if future.done()]:
            self._turns[turn.model.queue].charge(turn, self._in_hand.pop(turn).result())
        for queue, turns in self._turns.items():
            while not self._stopping.is_set():
                beside = [turn for turn in self._in_hand if turn.model.queue == queue]
                chosen = turns.next(beside) if len(beside) < self._room[queue] else None
                if chosen is None or not self._fits(chosen, beside):
                    break  # Nothing overtakes it, or it might never fit.
                turns.take(chosen)
                self._in_hand[chosen] = self._threads.submit(_do, chosen)
                self._in_hand[chosen].add_done_callback(lambda _: bell.set())

    def stop(self, grace_s: float) -> None:
        self._stopping.set()
        with self._starting:
            wait(self._in_hand.values(), grace_s)

    def _fits(self, turn: Turn, beside: list[Turn]) -> bool:
        """A crash takes every job in hand with it. Trying each again by itself shows which was to blame."""
        if turn.attempts:
            return not beside and not any(each.attempts for each in self._in_hand)
        if any(each.attempts for each in beside):
            return False
        needed = sum(JOB_BYTES + BYTES_PER_PIXEL * each.pixels for each in [turn, *beside])
        return not beside or needed <= self._memory_bytes


def log_trouble(doing: str, error: Exception) -> None:
    logger.error("%s failed: %s", doing, error, exc_info=not is_outage(error))


def _do(turn: Turn) -> float:
    """Returns the seconds that it took."""
    started = time.monotonic()
    try:
        close_old_connections()
        app.tasks[turn.model.task](turn.pk)
    except (
        Exception
    ) as error:  # In claiming it or recording a failure. If it is left running, it is swept up.
        log_trouble(f"{turn.model.__name__} {turn.pk}", error)
        time.sleep(LOOK_EVERY_S)
    return time.monotonic() - started
