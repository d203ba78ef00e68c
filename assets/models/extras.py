"""What a register leaves beside a structure: the owner's own columns, and what it last said of the rest."""

import json
from collections.abc import Iterable
from typing import Any

from django.db import models

from assets.access import Scoped, through
from assets.models.portfolios import Portfolio
from assets.models.structures import Structure

# Where values come from. An export repeats what people have edited, so it is remembered apart.
FILE, EXPORT = "file", "export"
OWN = "own"


class ColumnSet(Scoped):
    """Names in their order, stored once for all the structures that have them. It is never changed."""

    portfolio = models.ForeignKey(Portfolio, models.CASCADE)
    names = models.JSONField()

    portfolio_path = "portfolio"

    def __str__(self) -> str:
        return ", ".join(self.names)

    @classmethod
    def of(cls, portfolio: int, names: Iterable[str]) -> "ColumnSet":
        """Call with the portfolio locked."""
        listed = list(names)
        known = (each for each in cls.objects.filter(portfolio=portfolio) if each.names == listed)
        return next(known, None) or cls.objects.create(portfolio_id=portfolio, names=listed)


class ExtraColumns(Scoped):
    structure = models.OneToOneField(Structure, models.CASCADE, primary_key=True, related_name="extra")
    columns = models.ForeignKey(ColumnSet, models.PROTECT, db_index=False)
    # A JSON list with a text for each name. PostgreSQL's own JSON type would be larger.
    packed = models.TextField()
    edition = models.DateField(
        null=True, help_text="The latest inspection in the newest National Bridge Inventory file to list it."
    )
    state = models.CharField(max_length=2, blank=True, help_text="Its code in that inventory.")
    # A JSON object. FILE and EXPORT hold the values last imported from each, and OWN holds, for each of the
    # two, the texts that edits to extra columns have replaced. `assets.importing.history` adds its own.
    imported = models.TextField(default="{}")

    portfolio_path, archive_paths = through("structure", Structure)

    def __str__(self) -> str:
        return f"Extra columns of {self.structure}"

    def save(self, **options: Any) -> None:
        """An edit, since imports write in bulk. What it replaces is noted, so that none brings that back."""
        stored = ExtraColumns.objects.filter(pk=self.pk).select_related("columns").first()
        old, imported = stored.by_name if stored else {}, json.loads(self.imported)
        replaced = {
            name: old.get(name, "") for name, text in self.by_name.items() if text != old.get(name, "")
        }
        earlier = imported.get(OWN, {})
        imported[OWN] = {origin: replaced | earlier.get(origin, {}) for origin in (FILE, EXPORT)}
        self.imported = self.encode(imported)
        if options.get("update_fields") is not None:
            options["update_fields"] = [*options["update_fields"], "imported"]
        super().save(**options)

    @staticmethod
    def encode(value: Any) -> str:
        return _encode(value)

    @staticmethod
    def pack(values: Iterable[str]) -> str:
        joined = '","'.join(texts := tuple(values))
        if joined.count('"') == 2 * len(texts) - 2 and "\\" not in joined and joined.isprintable():
            return f'["{joined}"]'  # The same, but sooner.
        return _encode(texts)

    @staticmethod
    def unpack(names: Iterable[str], packed: str) -> dict[str, str]:
        return dict(zip(names, json.loads(packed), strict=True))

    @property
    def by_name(self) -> dict[str, str]:
        return self.unpack(self.columns.names, self.packed)

    @property
    def filled(self) -> list[tuple[str, str]]:
        return [(name, value) for name, value in self.by_name.items() if value]


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
