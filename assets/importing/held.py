"""A structure while it is being imported, and what is true of the file that it comes from."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

from assets.importing.records import Rated
from assets.models import ExtraColumns
from assets.models.extras import EXPORT, FILE


@dataclass(slots=True)
class HeldRating:
    pk: int | None
    rated: Rated
    is_imported: bool = True
    is_changed: bool = False


@dataclass(slots=True)
class Held:
    """A structure as it is stored, or will be."""

    pk: int | None
    values: dict[str, Any]
    is_archived: bool = False
    names: tuple[str, ...] = ()  # Of its extra columns.
    packed: str = "[]"
    edition: date | None = None
    state: str = ""
    imported: dict[str, Any] = field(default_factory=dict)  # As `ExtraColumns.imported` describes.
    ratings: list[HeldRating] = field(default_factory=list)  # In the order that they were recorded.
    # As they are in the database.
    old_values: dict[str, Any] = field(default_factory=dict)
    old_extras: tuple[tuple[str, ...], str] | None = None
    is_changed: bool = False
    extras_changed: bool = False  # Or anything else in their row.

    @property
    def extras(self) -> dict[str, str]:
        return ExtraColumns.unpack(self.names, self.packed)

    @property
    def in_force(self) -> Rated:
        latest = self.ratings[0].rated
        for each in self.ratings:
            if (each.rated.date or date.min) >= (latest.date or date.min):
                latest = each.rated
        return latest

    def last_imported(self, origin: str) -> dict[str, Any]:
        from_files = self.imported.get(FILE, {})
        return from_files | self.imported.get(EXPORT, {}) if origin == EXPORT else from_files

    def remember(self, origin: str, values: dict[str, Any]) -> None:
        if values:
            self.imported.setdefault(origin, {}).update(values)
            self.extras_changed = True
            if origin == FILE and (exported := self.imported.get(EXPORT)):
                self.imported[EXPORT] = {name: exported[name] for name in exported.keys() - values.keys()}


@dataclass(frozen=True)
class Source:
    """What is true of the whole file."""

    names: tuple[str, ...]  # Of its extra columns.
    origin: str
    is_inventory: bool
    # Two years of the inventory often report one inspection. The file with the later edition is the newer.
    edition: date | None
    dates_ratings: bool  # In a column of their own, as an export does.
    kind: str  # Of the rows that give none, if the person said.
