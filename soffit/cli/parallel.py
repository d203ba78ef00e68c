"""Working on several pictures at once, in no more memory than the largest allowed picture needs."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from ml.photo import MAX_MEGAPIXELS, opened

AHEAD = 8  # Orders for each thread, so that one slow picture does not idle the others.

Outcome = TypeVar("Outcome")


def started(
    work: Callable[..., Outcome], orders: Iterable[tuple[Any, ...]], jobs: int
) -> Generator[Future[Outcome], None, None]:
    """The future of each order, in turn. Closing it drops those that have not begun."""
    pool, waiting = ThreadPoolExecutor(jobs), deque[Future[Outcome]]()
    try:
        for order in orders:
            waiting.append(pool.submit(work, *order))
            if len(waiting) > AHEAD * jobs:
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()
    finally:
        pool.shutdown(cancel_futures=True)


class Room:
    def __init__(self) -> None:
        self._free_px = MAX_MEGAPIXELS * 10**6
        self._changed = threading.Condition()

    @contextmanager
    def for_picture(self, file: Path) -> Iterator[None]:
        with opened(file) as image:
            pixels = image.width * image.height
        with self._changed:
            self._changed.wait_for(lambda: self._free_px >= pixels)
            self._free_px -= pixels
        try:
            yield
        finally:
            with self._changed:
                self._free_px += pixels
                self._changed.notify_all()
