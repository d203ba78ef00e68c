"""Counts of millions of rows, kept in the web process. Only structures that have changed are counted again.

As with `assets.index`, a structure's revision says whether it has.
"""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from django.db.models import Count, Exists, F, Max, OuterRef, QuerySet

from assets.models import Portfolio, Structure
from inspection.models import Survey

FEW = 20_000  # A table with fewer rows is counted afresh each time.
STRUCTURES_AT_ONCE = 200

Narrow = Callable[[QuerySet[Any], list[int]], QuerySet[Any]]


@dataclass
class _Kept:
    revision: int = -1
    by_structure: dict[int, Counter[Any]] = field(default_factory=dict)
    total: Counter[Any] = field(default_factory=Counter)
    lock: threading.Lock = field(default_factory=threading.Lock)


@lru_cache(maxsize=256)
def _kept(key: Hashable, portfolio_id: int) -> _Kept:
    return _Kept()


forget = _kept.cache_clear


def is_large(rows: QuerySet[Any]) -> bool:
    return rows.model.objects.aggregate(last=Max("pk", default=0))["last"] > FEW


def count(
    key: Hashable,
    rows: QuerySet[Any],
    path: str,
    portfolios: Iterable[int],
    structure_id: int | None = None,
    narrow: Narrow = lambda rows, _: rows,
) -> Counter[tuple[Any, ...]]:
    """How often each of `rows`, a `values_list`, occurs in these portfolios, or in one of their structures.

    `key` must stand for `rows` and `narrow` alone, and `path` leads from a row to its structure.
    `narrow` is a last filter, which is told the ids of the structures that are being counted.
    """
    counts: Counter[tuple[Any, ...]] = Counter()
    for portfolio in Portfolio.objects.filter(pk__in=portfolios).only("revision"):
        kept = _kept((key, structure_id), portfolio.pk) if is_large(rows) else _Kept()
        with kept.lock:
            if kept.revision < portfolio.revision:
                _recount(kept, rows, path, _changed(portfolio, kept.revision, structure_id), narrow)
                kept.revision = portfolio.revision
            counts += kept.total
    return counts


def _changed(portfolio: Portfolio, since: int, structure_id: int | None) -> list[int]:
    structures = Structure.objects.filter(portfolio=portfolio, revision__gt=since).order_by()
    if structure_id is not None:
        return list(structures.filter(pk=structure_id).values_list("pk", flat=True))
    if since < 0:  # Most of a national register has no survey.
        return sorted(
            {
                *Survey.objects.filter(Exists(structures.filter(pk=OuterRef("structure")))).values_list(
                    "structure", flat=True
                )
            }
        )
    return list(
        structures.filter(Exists(Survey.objects.filter(structure=OuterRef("pk")))).values_list(
            "pk", flat=True
        )
    )


def _recount(kept: _Kept, rows: QuerySet[Any], path: str, structure_ids: list[int], narrow: Narrow) -> None:
    for start in range(0, len(structure_ids), STRUCTURES_AT_ONCE):
        fresh = {pk: Counter[Any]() for pk in structure_ids[start : start + STRUCTURES_AT_ONCE]}
        grouped = narrow(rows, [*fresh]).filter(**{f"{path}__in": fresh}).order_by().annotate(owner=F(path))
        for *values, owner, number in grouped.annotate(number=Count("pk")):
            fresh[owner][tuple(values)] = number
        for pk, counts in fresh.items():
            kept.total.subtract(kept.by_structure.get(pk, ()))
            kept.total.update(counts)
        kept.by_structure |= fresh
