"""The file's records, held on disk until all have been read and their references can be compared."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import islice
from pathlib import Path

from assets.importing import limits
from assets.importing.options import Outcome, Refusal, Rejection
from assets.importing.records import Record

BATCH = 2000


def key_of(reference: str) -> str:
    """Without case. Like PostgreSQL's `UPPER`, this never turns one letter into two."""
    if reference.isascii():
        return reference.upper()
    return "".join(upper if len(upper := letter.upper()) == 1 else letter for letter in reference)


class Staged:
    def __init__(self, records: Iterator[Record], path: Path) -> None:
        self._path, self._batches = path, 0
        self._repeated: set[tuple[str, str]] = set()
        self.count = 0
        self.latest_inspection: date | None = None
        self.in_several_states: set[str] = set()
        first_state: dict[str, str] = {}
        later_states: set[tuple[str, str]] = set()
        states: dict[str, str] = {}  # So that each code is held once.
        with path.open("wb") as file:
            while batch := list(islice(records, BATCH)):
                pickle.dump(batch, file)
                self._batches += 1
                self.count += len(batch)
                days = [self.latest_inspection, *(record.values.get("inspected_on") for record in batch)]
                self.latest_inspection = max(filter(None, days), default=None)
                for record in batch:
                    key, state = key_of(record.reference), states.setdefault(record.state, record.state)
                    if key not in first_state:
                        first_state[key] = state
                    elif first_state[key] == state or (key, state) in later_states:
                        self._repeated.add((key, state))
                    else:
                        later_states.add((key, state))
                        self.in_several_states.add(key)
        if 2 * (self.count - len(first_state) - len(later_states)) > limits.MAX_REPEATS:
            raise Refusal("Too many rows share their references. Choose another column, or none.", "columns")

    def batches(self, outcome: Outcome) -> Iterator[list[Record]]:
        """The rows of one structure come in one batch, the latest inspection first."""
        groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
        with self._path.open("rb") as file:
            for _ in range(self._batches):
                batch: list[Record] = []
                for record in pickle.load(file):
                    identity = key_of(record.reference), record.state
                    (groups[identity] if identity in self._repeated else batch).append(record)
                yield batch
        batch = []
        for group in groups.values():
            batch += _told_apart(group) if group[0].fuller_reference else _history(group, outcome)
            if len(batch) >= BATCH:
                yield batch
                batch = []
        yield batch


def _told_apart(group: list[Record]) -> Iterable[Record]:
    """Features with no reference that share a position and a name are still each a structure."""
    seen: Counter[str] = Counter()
    for record in sorted(group, key=lambda record: repr((record.rated, record.values))):
        seen[record.fuller_reference] += 1
        number = seen[record.fuller_reference]
        yield record._replace(reference=record.fuller_reference + (f"-{number}" if number > 1 else ""))


def _history(group: list[Record], outcome: Outcome) -> Iterable[Record]:
    """Rows may share a reference if they are inspections of one structure on different dates."""
    latest, *others = sorted(group, key=lambda r: r.values.get("inspected_on", date.min), reverse=True)
    days = {latest.values.get("inspected_on"), None}
    yield latest
    for record in others:
        values, day = record.values, record.values.get("inspected_on")
        shared = {"name", "latitude", "longitude"} & values.keys() & latest.values.keys()
        if day not in days and all(values[name] == latest.values[name] for name in shared):
            days.add(day)
            yield record
        else:
            reason = f"Line {latest.line} has the same reference."
            outcome.rejections.append(Rejection(record.line, record.reference, reason))
