"""The file's records, held until all have been read and their references can be compared."""

import pickle
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import islice
from pathlib import Path

from assets.importing import limits
from assets.importing.options import Outcome, Refusal, Rejection
from assets.importing.records import Record

BATCH = 2000
# Beyond either of these, records wait on disk.
ROWS_IN_MEMORY, CHARACTERS_IN_MEMORY = 60_000, 50_000_000
_POINT = 130  # Characters that take as much memory as one point of a line.


def key_of(reference: str) -> str:
    """Without case. Like PostgreSQL's `UPPER`, this never turns one letter into two."""
    if reference.isascii():
        return reference.upper()
    return "".join(upper if len(upper := letter.upper()) == 1 else letter for letter in reference)


def _size(record: Record) -> int:
    line = record.values.get("line")
    return len(record.packed) + (_POINT * sum(map(len, line)) if line else 0)


class Staged:
    def __init__(self, records: Iterator[Record], path: Path) -> None:
        self._path, self._on_disk = path, 0
        self._in_memory: deque[list[Record]] = deque()
        self._repeated: set[tuple[str, str]] = set()
        self.count = 0
        self.latest_inspection: date | None = None
        self.in_several_states: set[str] = set()
        self._first_state: dict[str, str] = {}
        self._later_states: set[tuple[str, str]] = set()
        self.states: dict[str, str] = {}  # So that each code is held once.
        first_state, later_states, states = self._first_state, self._later_states, self.states
        characters = 0
        with path.open("wb") as file:
            while batch := list(islice(records, BATCH)):
                characters += sum(map(_size, batch))
                if self.count < ROWS_IN_MEMORY and characters < CHARACTERS_IN_MEMORY:
                    self._in_memory.append(batch)
                else:
                    pickle.dump(batch, file)
                    self._on_disk += 1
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

    def lists(self, reference: str, state: str) -> bool:
        key = key_of(reference)
        return self._first_state.get(key) == state or (key, state) in self._later_states

    def _read_back(self) -> Iterator[list[Record]]:
        while self._in_memory:
            yield self._in_memory.popleft()
        with self._path.open("rb") as file:
            for _ in range(self._on_disk):
                yield pickle.load(file)

    def batches(self, outcome: Outcome) -> Iterator[list[Record]]:
        """The rows of one structure come in one batch, the latest inspection first. Call it once."""
        groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
        for read in self._read_back():
            batch = [] if self._repeated else read
            for record in read if self._repeated else ():
                identity = key_of(record.reference), record.state
                (groups[identity] if identity in self._repeated else batch).append(record)
            yield batch
        batch = []
        for group in groups.values():
            batch += group if group[0].is_made_up else _history(group, outcome)
            if len(batch) >= BATCH:
                yield batch
                batch = []
        yield batch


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
            yield record._replace(until=None)  # It is older, however vague its date.
        else:
            reason = f"Line {latest.line} has the same reference."
            outcome.rejections.append(Rejection(record.line, record.reference, reason))
