"""How long a survey's analysis will still take."""

from itertools import pairwise

from django.db.models import Count

from inspection.models import Analysis, State, Survey

_SAMPLE = 30


def seconds_left(survey: Survey) -> float | None:
    """From the workers' latest pace, and counting other surveys' photos that will take turns with its own."""
    waiting = Analysis.objects.filter(state__in=[State.QUEUED, State.RUNNING]).order_by()
    counts = dict(waiting.values_list("photo__survey").annotate(Count("pk")))
    if survey.pk not in counts or not Analysis.is_being_worked():
        return None
    turns = sum(min(count, counts[survey.pk]) for count in counts.values())
    done = Analysis.objects.filter(state=State.DONE, heartbeat_at__isnull=False).order_by("-heartbeat_at")
    times = [
        (ended, queued) for ended, queued in done.values_list("heartbeat_at", "created_at")[:_SAMPLE] if ended
    ]
    # A photo is timed from when it could start, which leaves out the spells with nothing to do.
    spans = sorted(
        (ended - max(before, queued)).total_seconds() for (ended, queued), (before, _) in pairwise(times)
    )
    usual = spans[: len(spans) - 1]  # Without the longest, which may hold a restart.
    return sum(usual) / len(usual) * turns if usual else None
