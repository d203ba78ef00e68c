"""The owner's own columns, which Soffit keeps and shows but does not interpret."""

import json
from collections.abc import Iterable

from django.db import models

from assets.access import Scoped, through
from assets.models.portfolios import Portfolio
from assets.models.structures import Structure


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

    portfolio_path, archive_paths = through("structure", Structure)

    def __str__(self) -> str:
        return f"Extra columns of {self.structure}"

    @staticmethod
    def pack(values: Iterable[str]) -> str:
        return _encode(list(values))

    @staticmethod
    def unpack(names: Iterable[str], packed: str) -> dict[str, str]:
        return dict(zip(names, json.loads(packed), strict=True))

    @property
    def by_name(self) -> dict[str, str]:
        return self.unpack(self.columns.names, self.packed)

    @property
    def filled(self) -> list[tuple[str, str]]:
        return [(name, value) for name, value in self.by_name.items() if value]


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
