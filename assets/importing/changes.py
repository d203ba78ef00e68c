"""The worst of what an import changes in the structures that were there before it."""

import heapq
from collections.abc import Iterable
from typing import Any

from assets.importing.fields import PLAIN
from assets.importing.held import Held
from assets.importing.options import MOST_CHANGES, Change
from assets.importing.records import Rated
from assets.models import Condition, ExtraColumns, Posting, Scour

# From the best to the worst.
SEVERITIES = {"condition": Condition.values, "posting": Posting.values, "scour": Scour.values}
_OWN_COLUMN, _HISTORY, _FIELD, _SCHEDULE, _IDENTITY, _BETTER, _WORSE = range(7)
_RANKS = dict.fromkeys(PLAIN, _FIELD) | {"name": _IDENTITY, "kind": _IDENTITY, "interval_months": _SCHEDULE}
_RANKS |= {"lowest_rating": _SCHEDULE, "condition": _BETTER, "posting": _BETTER, "scour": _BETTER}


def severity(name: str, value: str) -> int:
    return SEVERITIES[name].index(value) if value else -1


class Worst:
    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Change]] = []
        self._floor = -1.0  # What a change must outrank to be kept.
        self._count = 0

    @property
    def changes(self) -> list[Change]:
        return [change for *_, change in sorted(self._heap, reverse=True)]

    def add(self, structures: Iterable[Held]) -> None:
        """Call before they are saved."""
        for held in structures:
            if held.pk and held.is_changed:
                self._add_fields(held, held.old_values, held.values)
                if self._floor < _HISTORY:
                    self._add_the_rest(held)

    def _add_fields(self, held: Held, old: dict[str, Any], new: dict[str, Any]) -> None:
        for name in _RANKS if self._floor < _BETTER else SEVERITIES:
            if old[name] != new[name]:
                rank: float = _RANKS[name]
                if name in SEVERITIES and (now := severity(name, new[name])) > max(
                    severity(name, old[name]), 0
                ):
                    rank = _WORSE + now / (len(SEVERITIES[name]) - 1)
                self._keep(rank, held, name, old[name], new[name])
        if self._floor < _IDENTITY and any(old[n] != new[n] for n in ("latitude", "longitude", "line")):
            self._keep(_IDENTITY, held, "position", _position(old), _position(new))

    def _add_the_rest(self, held: Held) -> None:
        for rating in held.ratings:
            if rating.pk is None or rating.is_changed:
                name = "rating added" if rating.pk is None else "rating corrected"
                self._keep(_HISTORY, held, name, "", _described(rating.rated))
        if self._floor < _OWN_COLUMN:
            old = ExtraColumns.unpack(*held.old_extras) if held.old_extras else {}
            for name, text in held.extras.items():
                if text != old.get(name, ""):
                    self._keep(_OWN_COLUMN, held, name, old.get(name), text)

    def _keep(self, rank: float, held: Held, name: str, old: Any, new: Any) -> None:
        if rank <= self._floor:
            return
        texts = ("" if value is None else str(value)[:200] for value in (old, new))
        self._count += 1
        entry = rank, -self._count, Change(held.values["reference"], held.old_values["name"], name, *texts)
        (heapq.heappush if len(self._heap) < MOST_CHANGES else heapq.heappushpop)(self._heap, entry)
        if len(self._heap) == MOST_CHANGES:
            self._floor = self._heap[0][0]


def _position(values: dict[str, Any]) -> str:
    if values["latitude"] is None:
        return ""
    return "a line through " * bool(values["line"]) + f"{values['latitude']:.6f}, {values['longitude']:.6f}"


def _described(rated: Rated) -> str:
    lowest = "" if rated.lowest is None else f" ({rated.lowest})"
    return f"{rated.condition}{lowest}, {rated.date or 'undated'}"
