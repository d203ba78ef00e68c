"""Reading a batch's structures from the database, and writing back those that changed."""

import json
import string
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

from django.db.models.functions import Upper

from assets.importing import bulk
from assets.importing.bulk import Among
from assets.importing.fields import PLAIN
from assets.importing.held import Held, HeldRating
from assets.importing.records import Rated
from assets.importing.staging import key_of
from assets.models import ColumnSet, ExtraColumns, Portfolio, Rating, Structure
from assets.models.conditions import COMPONENTS

_FIELDS = ("reference", *PLAIN, *Structure.PLACE_FIELDS, "condition", "lowest_rating")
_BLANK = {name: None if Structure._meta.get_field(name).null else "" for name in _FIELDS}
_RATING = ("date", "condition", *COMPONENTS)
_EXTRAS = ("columns_id", "packed", "edition", "state", "imported")
_ASCII_UPPER = str.maketrans(
    string.ascii_lowercase, string.ascii_uppercase
)  # All that SQLite's `UPPER` does.


def new(reference: str, defaults: dict[str, Any]) -> Held:
    return Held(None, _BLANK | {"reference": reference, "name": reference} | defaults, is_changed=True)


def load(portfolio: int | None, references: Collection[str]) -> dict[str, Held]:
    """By the keys of their references, archived or not."""
    if portfolio is None or not references:
        return {}
    keys = {*map(key_of, references), *(r.translate(_ASCII_UPPER) for r in references if not r.isascii())}
    # By reference alone: told the portfolio too, a database that has just grown would scan all of it.
    matching = Structure.objects.filter(Among(Upper("reference"), keys)).order_by()
    ids = [pk for pk, owner in matching.values_list("pk", "portfolio") if owner == portfolio]
    if not ids:
        return {}
    found = {}
    for row in (
        Structure.objects.filter(Among("pk", ids)).order_by().values_list(*_FIELDS, "archived_at", "pk")
    ):
        values = dict(zip(_FIELDS, row, strict=False))
        found[row[-1]] = Held(row[-1], values, row[-2] is not None, old_values=values.copy())
    names = cache(lambda pk: tuple(ColumnSet.objects.get(pk=pk).names))
    extras = ExtraColumns.objects.filter(Among("pk", ids))
    for pk, columns, packed, edition, state, imported in extras.values_list("pk", *_EXTRAS):
        held = found[pk]
        held.names, held.packed = held.old_extras = names(columns), packed
        held.edition, held.state, held.imported = edition, state, json.loads(imported)
    ratings = Rating.objects.filter(Among("structure", ids)).order_by("structure_id", "pk")
    for row in ratings.values_list("structure", "pk", "made_by", *_RATING):
        found[row[0]].ratings.append(HeldRating(row[1], Rated(row[3], row[4], row[5:]), row[2] is None))
    return {key_of(held.values["reference"]): held for held in found.values()}


def from_the_inventory(portfolio: int | None, states: Collection[str]) -> Iterator[tuple[Any, ...]]:
    """The reference, state and edition of each such structure, and when it was archived."""
    if portfolio is not None:
        listed = ExtraColumns.objects.filter(structure__portfolio=portfolio, state__in=states).exclude(
            edition=None
        )
        yield from listed.values_list(
            "structure__reference", "state", "edition", "structure__archived_at"
        ).iterator(10_000)


def sites(portfolio: int | None) -> set[int]:
    """The `site` of each structure."""
    if portfolio is None:
        return set()
    structures = Structure.objects.filter(portfolio=portfolio).order_by()
    return {site(*row) for row in structures.values_list("name", "latitude", "longitude").iterator(10_000)}


def site(name: str, latitude: float | None, longitude: float | None) -> int:
    """The same for one name and one position, to about 10 m."""
    return hash((name.casefold(), latitude and round(latitude * 1e4), longitude and round(longitude * 1e4)))


def save(portfolio: int, structures: Collection[Held]) -> None:
    """Call in the transaction that loaded them."""
    if changed := [held for held in structures if held.is_changed]:
        _save_structures(portfolio, changed)
        _save_ratings(changed)
    column_set = cache(lambda names: ColumnSet.of(portfolio, names).pk)
    added: list[tuple[Any, ...]] = []
    updated: list[tuple[Any, ...]] = []
    for held in structures:
        if held.extras_changed:
            imported = ExtraColumns.encode(held.imported)
            row = (column_set(held.names), held.packed, held.edition, held.state, imported, held.pk)
            (updated if held.old_extras else added).append(row)
    bulk.insert(ExtraColumns, (*_EXTRAS, "structure_id"), added)
    bulk.update(ExtraColumns, _EXTRAS, updated)


def _save_structures(portfolio: int, changed: list[Held]) -> None:
    revision = Portfolio.next_revision(portfolio)

    def row(held: Held, names: Sequence[str], last: int | None) -> list[Any]:
        values = held.values
        if values["line"]:
            values = values | {"line": json.dumps(values["line"])}
        return [*map(values.__getitem__, names), revision, last]

    stored = [held for held in changed if held.pk]
    if added := {held.values["reference"]: held for held in changed if held.pk is None}:
        rows = [row(held, _FIELDS, portfolio) for held in added.values()]
        bulk.insert(Structure, (*_FIELDS, "revision", "portfolio_id"), rows)
        written = Structure.objects.filter(portfolio=portfolio, revision=revision).order_by()
        for reference, pk in written.values_list("reference", "pk"):
            added[reference].pk = pk
    names = [name for name in _FIELDS if any(h.values[name] != h.old_values[name] for h in stored)]
    bulk.update(Structure, (*names, "revision"), [row(held, names, held.pk) for held in stored])


def _save_ratings(changed: list[Held]) -> None:
    added, updated = [], []
    for held in changed:
        for rating in held.ratings:
            day, condition, components = rating.rated
            if rating.pk is None:
                added.append((day, condition, *components, held.pk, ""))
            elif rating.is_changed:
                updated.append((day, condition, *components, rating.pk))
    bulk.insert(Rating, (*_RATING, "structure_id", "reason"), added)
    bulk.update(Rating, _RATING, updated)
