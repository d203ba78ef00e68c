"""What a person may say about a file, and what they are told in return."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

DATE_ORDERS = {"dmy": "Day first: 31/12/2024", "mdy": "Month first: 12/31/2024"}
DECIMAL_MARKS = {"point": "Point: 1,250.5", "comma": "Comma: 1.250,5"}
COUNTS = ("created", "updated", "unchanged", "rejected")
MOST_CHANGES = 100
MOST_NAMED = 10  # Structures, in a note.


@dataclass(frozen=True)
class Options:
    """What is left blank is read from the file."""

    columns: dict[str, str] = field(default_factory=dict)  # Each field's header, or "" for none.
    crs: str = ""
    encoding: str = ""
    layer: str = ""  # Or sheet, or file in an archive.
    dates: str = ""
    decimal: str = ""
    kind: str = ""  # Of new structures whose row gives none.


class Rejection(NamedTuple):
    line: int
    reference: str
    reason: str


class Change(NamedTuple):
    reference: str
    name: str
    field: str
    old: str
    new: str


class Unreadable(ValueError):
    """Why one row is rejected."""


class Refusal(Exception):
    """Why nothing is imported, and which of the `Options` would settle it, if any."""

    def __init__(self, reason: str, option: str = "") -> None:
        super().__init__(reason)
        self.option = option


@dataclass
class Outcome:
    """Filled in as the file is read, so that a preview can show what was learnt before a refusal."""

    format: str = ""
    encoding: str = ""
    crs: str = ""
    layer: str = ""
    layers: list[str] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    examples: dict[str, str] = field(default_factory=dict)  # A value from each column.
    columns: dict[str, str] = field(default_factory=dict)
    extra_columns: list[str] = field(default_factory=list)
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    unplaced: int = 0
    rejections: list[Rejection] = field(default_factory=list)
    remarks: Counter[str] = field(default_factory=Counter)  # With the number of rows, or 0 for the file.
    named: dict[str, list[str]] = field(default_factory=dict)  # The first structures that a remark is about.
    changes: list[Change] = field(default_factory=list)  # The worst, and the worst first.
    withheld: list[Change] = field(default_factory=list)  # Every worse scour or posting that is not taken.
    sample: list[dict[str, object]] = field(default_factory=list)  # For the map.

    @property
    def rejected(self) -> int:
        return len(self.rejections)

    @property
    def counts(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in COUNTS}

    @property
    def tally(self) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in self.counts.items())

    @property
    def notes(self) -> list[str]:
        return [
            (f"{rows:,} row{'s' * (rows > 1)}: " if rows else "") + text + self._naming(text)
            for text, rows in self.remarks.items()
        ]

    def note(self, text: str, rows: int = 0, reference: str = "") -> None:
        self.remarks[text] += rows
        if reference and len(named := self.named.setdefault(text, [])) <= MOST_NAMED:
            named.append(reference)

    def _naming(self, text: str) -> str:
        if not (named := self.named.get(text)):
            return ""
        return f" See {', '.join(named[:MOST_NAMED])}{' and others' * (len(named) > MOST_NAMED)}."
