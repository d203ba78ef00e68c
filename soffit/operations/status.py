"""What the status page, its API and the metrics say. It is the same from any process."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import Count, Min, Q
from django.utils import timezone

from inspection.jobs import JOBS, QUEUES
from inspection.models import State
from soffit.celery import app
from soffit.operations.failures import failed
from soffit.operations.models import Worker


@dataclass
class Queue:
    name: str
    workers: int
    waiting: int = 0
    running: int = 0
    failed: int = 0
    done_last_hour: int = 0
    longest_wait_s: float = 0

    @property
    def is_unattended(self) -> bool:
        return bool(self.waiting or self.running) and not self.workers


@dataclass
class Service:
    name: str
    problem: str = ""


def queues() -> list[Queue]:
    now, alive = timezone.now(), list(Worker.alive())
    found = {name: Queue(name, sum(name in each.queues for each in alive)) for name in QUEUES}
    for model in JOBS:
        queue, is_queued = found[model.queue], Q(state=State.QUEUED)
        counts = model.objects.filter(state__in=[State.QUEUED, State.RUNNING]).aggregate(
            all=Count("pk"), waiting=Count("pk", filter=is_queued), since=Min("nudged_at", filter=is_queued)
        )
        queue.waiting += counts["waiting"]
        queue.running += counts["all"] - counts["waiting"]
        queue.longest_wait_s = max(queue.longest_wait_s, (now - (counts["since"] or now)).total_seconds())
        queue.failed += failed(model).count()
        lately = model.objects.filter(heartbeat_at__gte=now - timedelta(hours=1))
        queue.done_last_hour += lately.aggregate(done=Count("pk", filter=Q(state=State.DONE)))["done"]
    return list(found.values())


def services() -> list[Service]:
    storage: Any = default_storage
    return [_tried("storage", storage.check), _tried("broker", _reach_broker)]


def _tried(name: str, attempt: Callable[[], None]) -> Service:
    try:
        attempt()
    except Exception as error:  # Each client has its own, and any of them is the answer.
        return Service(name, str(error) or type(error).__name__)
    return Service(name)


def _reach_broker() -> None:
    with app.connection_for_write() as connection:
        connection.channel()
