"""This process's table, kept level with the database."""

import threading
from collections.abc import Iterable

from django.db import connection

from assets.index.reading import read
from assets.index.table import Table
from assets.models import Portfolio, Structure

_lock = threading.Lock()
_table: Table | None = None
_seen: dict[int, tuple[int, int]] = {}  # Each portfolio's revision and default interval, as last read.


def current(portfolios: Iterable[Portfolio]) -> Table:
    """Up to date for these portfolios. It may hold others too."""
    global _table
    with _lock:
        table = _table or read(Structure.objects.none(), 0)
        for portfolio in portfolios:
            revision, interval = _seen.get(portfolio.pk, (-1, 0))
            if revision >= portfolio.revision and interval == portfolio.interval_months:
                continue
            changed = Structure.objects.filter(portfolio=portfolio)
            if interval == portfolio.interval_months:
                changed = changed.filter(revision__gt=revision)
            table = _table = table.merged(read(changed, portfolio.interval_months))
            _seen[portfolio.pk] = portfolio.revision, portfolio.interval_months
        return table


def warm() -> None:
    """Read everything now, in a thread of its own, so that no request has to."""
    table = current(Portfolio.objects.all())
    table.reference.ranks, table.name.ranks  # noqa: B018
    connection.close()


def forget() -> None:
    global _table
    with _lock:
        _table = None
        _seen.clear()
