"""The arrays, and how changed rows are merged into them. A table is never changed once it is made."""

import re
import unicodedata
from bisect import bisect_left
from dataclasses import dataclass, field, fields
from datetime import date
from functools import cached_property, lru_cache, partial
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
from django.db.models import TextChoices
from numpy.typing import NDArray

Column: TypeAlias = NDArray[Any]
Part = TypeVar("Part")

NEVER = date.max.toordinal() + 1  # The `due` of a structure with no inspection on record.
MAX_REORDERED = 2000  # With more changed rows, sorting them all again is quicker.


def code(choices: type[TextChoices], value: str) -> int:
    """How a choice is held in a column: its place among the choices, from 1. Blank is 0."""
    return choices.values.index(value) + 1 if value else 0


def fold(text: str) -> str:
    """Without case or accents, for searching and sorting."""
    if text.isascii():
        return text.lower()
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


class Words:
    """A column of folded text. Its order and recent searches last for as long as no text changes."""

    def __init__(self, texts: Column, order: Column | None = None) -> None:
        self.texts, self._order = texts, order
        self._containing = lru_cache(maxsize=8)(partial(_containing, texts))

    def containing(self, words: list[str]) -> Column:
        first, *others = sorted(words, key=len, reverse=True)
        found = self._containing(first).copy()
        for word in others:
            found[found] = _containing(self.texts[found], word)
        return found

    @cached_property
    def ranks(self) -> Column:
        if self._order is None:
            self._order = np.array(
                sorted(range(len(self.texts)), key=self.texts.tolist().__getitem__), np.int32
            )
        ranks = np.empty(len(self.texts), np.int32)
        ranks[self._order] = np.arange(len(ranks))
        return ranks

    def after(self, texts: Column, moved: Column, changed: Column) -> "Words":
        """With new `texts`. Each old row is now at `moved`, and only the rows at `changed` can differ."""
        if self._order is None or len(changed) > MAX_REORDERED:
            return Words(texts)
        kept = moved[self._order]
        kept = kept[~np.isin(kept, changed)]
        added = sorted(changed.tolist(), key=texts.__getitem__)
        places = [bisect_left(kept, (texts[row], row), key=lambda each: (texts[each], each)) for row in added]
        return Words(texts, np.insert(kept, places, added))


def _containing(texts: Column, word: str) -> Column:
    return np.frombuffer(bytes([word in text for text in texts.tolist()]), bool)


@dataclass(frozen=True)
class Details:
    """Rows that belong to structures, with each structure's rows together."""

    structure: Column  # Its id.

    def replaced(self, structures: Column, new: Self) -> Self:
        kept = ~np.isin(self.structure, structures, kind="table")
        return joined([type(self)(*(getattr(self, each.name)[kept] for each in fields(self))), new])


@dataclass(frozen=True)
class History(Details):
    """Dated ratings, each structure's oldest first."""

    year: Column
    condition: Column


@dataclass(frozen=True)
class Findings(Details):
    kind: Column
    state: Column
    count: Column


@dataclass(frozen=True)
class Table:
    """A row for each structure, in order of id. Unknown numbers are NaN, and choices are held by `code`."""

    id: Column
    portfolio: Column
    live: Column  # Not archived.
    latitude: Column
    longitude: Column
    south: Column  # For a point, these four are its position.
    west: Column
    north: Column
    east: Column
    kind: Column
    condition: Column  # The one on record, unless a later survey suggests a worse.
    is_suggested: Column
    suggested: Column
    lowest_rating: Column
    scour: Column
    posting: Column
    traffic: Column
    detour_km: Column
    area_m2: Column
    due: Column  # A date's ordinal, or `NEVER`.
    findings: Column  # How many the latest survey has.
    worst_state: Column  # Of any element; 0 if none has a state.
    grown: Column  # How many defects are new or have grown, at or since the last inspection.
    growth_years: Column
    reference: Words
    name: Words  # Followed by the reference, so that a search reads one column.
    history: History = field(repr=False)
    finding_counts: Findings = field(repr=False)

    def merged(self, changed: "Table") -> "Table":
        if not len(self.id):
            return changed
        places = np.searchsorted(self.id, changed.id)
        is_new = ~np.isin(changed.id, self.id, kind="table")

        def merge(old: Column, new: Column) -> Column:
            known = places[~is_new], new[~is_new]
            if not is_new.any() and np.array_equal(old[known[0]], known[1], equal_nan=old.dtype.kind == "f"):
                return old
            old = old.copy()
            old[known[0]] = known[1]
            return np.insert(old, places[is_new], new[is_new]) if is_new.any() else old

        columns: dict[str, Any] = {}
        for name in (each.name for each in fields(self)):
            old, new = getattr(self, name), getattr(changed, name)
            if isinstance(old, Details):
                columns[name] = old.replaced(changed.id, new)
            elif isinstance(old, Words):
                texts = merge(old.texts, new.texts)
                columns[name] = (
                    old
                    if texts is old.texts
                    else old.after(
                        texts, *(np.searchsorted(columns["id"], ids) for ids in (self.id, changed.id))
                    )
                )
            else:
                columns[name] = merge(old, new)
        return Table(**columns)


def joined(parts: list[Part]) -> Part:
    """Tables, or any one thing that they hold, end to end."""
    first: Any = parts[0]
    if isinstance(first, np.ndarray):
        return np.concatenate(parts)  # type: ignore[arg-type, return-value]
    names = ["texts"] if isinstance(first, Words) else [each.name for each in fields(first)]
    return type(first)(*(joined([getattr(part, name) for part in parts]) for name in names))
