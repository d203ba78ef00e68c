"""Pages of long lists."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet

SPAN = 1024  # Consecutive ids that are counted together.


@dataclass(frozen=True)
class Listing:
    """A sequence for a `Paginator`. It sorts and skips ids alone, and only then fetches the wide rows."""

    chosen: QuerySet[Any]
    source: QuerySet[Any]  # Of the rows, with whatever they are shown with.
    length: int | None = None

    def count(self) -> int:
        return self.chosen.count() if self.length is None else self.length

    def __getitem__(self, part: slice) -> list[Any]:
        ids = self._ids(part)
        found = self.source.order_by().in_bulk(ids)
        return [found[pk] for pk in ids if pk in found]

    def _ids(self, part: slice) -> list[int]:
        return list(self.chosen.values_list("pk", flat=True)[part])

    def page(self, number: str | None, size: int) -> "Page[Any]":
        return Paginator(self, size).get_page(number)


@dataclass(frozen=True, kw_only=True)
class SpannedListing(Listing):
    """In order of id. Knowing how many rows each span of ids has, it goes straight to any page."""

    spans: dict[int, int]

    def count(self) -> int:
        return sum(self.spans.values())

    def _ids(self, part: slice) -> list[int]:
        ids: list[int] = []
        passed = 0
        for span, size in sorted(self.spans.items()):
            if passed < part.stop and passed + size > part.start:
                within = self.chosen.filter(pk__range=(SPAN * span, SPAN * (span + 1) - 1))
                ids += within.values_list("pk", flat=True)[max(0, part.start - passed) : part.stop - passed]
            passed += size
        return ids
