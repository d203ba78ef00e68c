"""When an inspection falls due. Registers often give only its month, so it is due by a month's end."""

from calendar import monthrange
from datetime import date, timedelta
from functools import lru_cache

from django.utils import timezone


def latest(on_record: date | None, surveyed: date | None) -> date | None:
    return max(on_record, surveyed) if on_record and surveyed else on_record or surveyed


@lru_cache(maxsize=2**16)
def due_on(inspected_on: date | None, interval_months: int) -> date | None:
    if inspected_on is None:
        return None
    years, month = divmod(inspected_on.month - 1 + interval_months, 12)
    year = min(inspected_on.year + years, date.max.year)
    return date(year, month + 1, monthrange(year, month + 1)[1])


def wrong_with_past(day: date) -> str | None:
    """A mistyped year would put off an inspection, or keep an old rating in force."""
    if not date(1900, 1, 1) <= day <= timezone.localdate() + timedelta(days=1):  # Somewhere it is tomorrow.
        return "Check the date: it must be from 1900 to today."
    return None


def is_overdue(due: date | None) -> bool:
    return due is not None and due < timezone.localdate()
