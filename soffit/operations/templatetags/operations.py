from datetime import timedelta
from typing import Any

from django import template
from django.utils import timezone
from django.utils.timesince import timesince

from inspection.summary import Summary
from soffit.operations.models import Worker

register = template.Library()


@register.inclusion_tag("operations/_no_worker.html", takes_context=True)
def no_worker(context: Any, waiting: Summary | str) -> dict[str, Any]:
    """Says so when no worker takes a queue: the one named, or those that a survey's summary waits for."""
    if isinstance(waiting, str):
        needed = {waiting}
    else:
        counts = {"analysis": waiting.waiting, "videos": waiting.videos_waiting}
        needed = {queue for queue, count in counts.items() if count}
    if needed:
        needed = needed.difference(*Worker.alive().values_list("queues", flat=True))
    return {"is_missing": bool(needed), "user": context.get("user")}


@register.filter
def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f} s"
    return timesince(timezone.now() - timedelta(seconds=seconds))
