"""Some of the table's rows, in an order, which a paginator can slice into structures."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from django.core.exceptions import ValidationError

from assets.index.filters import cleaned, matching
from assets.index.keeping import current
from assets.index.table import Column, Table
from assets.models import Portfolio, Structure


def _worst_first(table: Table, rows: Column) -> Column:
    return 16.0 * -table.condition[rows] + np.nan_to_num(table.lowest_rating[rows], nan=10)


# Each order's label, that of its reverse, and its key for some rows. Ties go by reference.
ORDERS: dict[str, tuple[str, str, Callable[[Table, Column], Column]]] = {
    "condition": ("Worst first", "Not rated, then best", _worst_first),
    "due": ("Due soonest", "Due latest", lambda table, rows: table.due[rows]),
    "findings": ("Most findings", "Fewest findings", lambda table, rows: -table.findings[rows]),
    "traffic": (
        "Most traffic",
        "Least traffic",
        lambda table, rows: -np.nan_to_num(table.traffic[rows], nan=-1),
    ),
    "name": ("Name, A to Z", "Name, Z to A", lambda table, rows: table.name.ranks[rows]),
    "reference": ("Reference, rising", "Reference, falling", lambda table, rows: table.reference.ranks[rows]),
}


@dataclass(frozen=True)
class Selection:
    table: Table
    rows: Column  # Places in the table, ascending.
    portfolios: list[Portfolio]  # All that the user may see.
    key: Column | None = None  # A whole number for each of `rows`; the least comes first.

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, kept: Column) -> Self:
        return replace(self, rows=self.rows[kept], key=None if self.key is None else self.key[kept])

    def filtered(self, chosen: dict[str, Any]) -> Self:
        return self.where(matching(self.table, chosen)[self.rows])

    def sorted(self, order: str) -> Self:
        """By one of `ORDERS`; a minus sign before it reverses it."""
        if (name := order.removeprefix("-")) not in ORDERS:
            raise ValidationError({"sort": f"Sort by one of: {', '.join(ORDERS)}."})
        key = ORDERS[name][2](self.table, self.rows)
        return replace(self, key=key if name == order else -key)

    def places(self, part: slice) -> Column:
        """The table's rows for a part of the order. Only that part is sorted."""
        start, stop, _ = part.indices(len(self))
        if start >= stop:
            return self.rows[:0]
        key = self.table.reference.ranks[self.rows].astype(np.int64)
        if self.key is not None:
            key += self.key.astype(np.int64) << 31
        inside = np.argpartition(key, [start, stop - 1])[start:stop]
        return self.rows[inside[np.argsort(key[inside])]]

    def __getitem__(self, part: slice) -> list[Structure]:
        return self.structures(self.places(part))

    def structures(self, places: Column, *, lines: bool = False) -> list[Structure]:
        ids = self.table.id[places].tolist()
        rows = Structure.objects.select_related("summary")
        found = (rows if lines else rows.defer("line")).order_by().in_bulk(ids)
        portfolios = {portfolio.pk: portfolio for portfolio in self.portfolios}
        for structure in found.values():
            structure.portfolio = portfolios[structure.portfolio_id]
        return [found[pk] for pk in ids]


def select(user: Any, query: Any = None) -> Selection:
    """The user's structures that pass the `Filters` in a query. A wrong filter is a ValidationError."""
    chosen = cleaned(query)
    portfolios = list(Portfolio.objects.visible_to(user))
    table = current(portfolios)
    visible = np.isin(table.portfolio, [portfolio.pk for portfolio in portfolios])
    return Selection(table, np.flatnonzero(visible & matching(table, chosen)), portfolios)
