"""The arrays, and how changed rows are merged into them. A table is never changed once it is made."""

import re
import unicodedata
from dataclasses import dataclass, field, fields
from datetime import date
from functools import cached_property, lru_cache
from typing import Any, Self, TypeAlias

import numpy as np
from django.db.models import TextChoices
from numpy.typing import NDArray

Column: TypeAlias = NDArray[Any]

NEVER = date.max.toordinal() + 1  # The `due` of a structure with no inspection on record.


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

    def __init__(self, texts: Column) -> None:
        self.texts = texts
        self.containing = lru_cache(maxsize=8)(self._containing)

    def _containing(self, word: str) -> Column:
        return np.frombuffer(bytes([word in text for text in self._listed]), bool)

    @cached_property
    def _listed(self) -> list[str]:
        return self.texts.tolist()

    @cached_property
    def ranks(self) -> Column:
        ranks = np.empty(len(self.texts), np.int32)
        ranks[sorted(range(len(ranks)), key=self._listed.__getitem__)] = np.arange(len(ranks))
        return ranks


@dataclass(frozen=True)
class Details:
    """Rows that belong to structures, with each structure's rows together."""

    structure: Column  # Its id.

    def replaced(self, structures: Column, new: Self) -> Self:
        kept = ~np.isin(self.structure, structures, kind="table")
        parts = {f.name: (getattr(self, f.name)[kept], getattr(new, f.name)) for f in fields(self)}
        return type(self)(**{name: np.concatenate(both) for name, both in parts.items()})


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
    condition: Column  # The one on record or, with none, the one that the latest survey suggests.
    is_suggested: Column
    lowest_rating: Column
    scour: Column
    posting: Column
    traffic: Column
    detour_km: Column
    area_m2: Column
    due: Column  # A date's ordinal, or `NEVER`.
    findings: Column  # How many the latest survey has.
    worst_state: Column  # Of those findings; 0 if none has a state.
    reference: Words
    name: Words
    history: History = field(repr=False)
    finding_counts: Findings = field(repr=False)

    def merged(self, changed: "Table") -> "Table":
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
                columns[name] = old if texts is old.texts else Words(texts)
            else:
                columns[name] = merge(old, new)
        return Table(**columns)
