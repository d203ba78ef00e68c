"""Reading a batch's structures from the database, and writing back those that changed."""

import json
import string
from collections.abc import Collection
from functools import cache
from typing import Any

from django.db.models import Q
from django.db.models.functions import Upper

from assets.importing import bulk
from assets.importing.fields import PLAIN
from assets.importing.merging import PLACE, Held, HeldRating
from assets.importing.records import Rated
from assets.importing.staging import key_of
from assets.models import ColumnSet, ExtraColumns, Portfolio, Rating, Structure
from assets.models.conditions import COMPONENTS

_FIELDS = ("reference", *PLAIN, *PLACE, "condition", "lowest_rating")
_BLANK = {name: None if Structure._meta.get_field(name).null else "" for name in _FIELDS}
_RATING = ("date", "condition", *COMPONENTS)
_ASCII_UPPER = str.maketrans(
    string.ascii_lowercase, string.ascii_uppercase
)  # All that SQLite's `UPPER` does.


def new(reference: str, defaults: dict[str, Any]) -> Held:
    return Held(None, _BLANK | {"reference": reference, "name": reference} | defaults, is_changed=True)


def load(portfolio: int | None, references: Collection[str]) -> dict[str, Held]:
    """By the keys of their references, archived or not."""
    if portfolio is None:
        return {}
    keys = {*map(key_of, references), *(r.translate(_ASCII_UPPER) for r in references if not r.isascii())}
    # By reference alone: told the portfolio too, a database that has just grown would scan all of it.
    matching = Structure.objects.alias(key=Upper("reference")).filter(Q(key__in=keys)).order_by()
    ids = [pk for pk, owner in matching.values_list("pk", "portfolio") if owner == portfolio]
    found = {
        pk: Held(pk, dict(zip(_FIELDS, values, strict=True)), archived_at is not None)
        for pk, archived_at, *values in Structure.objects.filter(pk__in=ids)
        .order_by()
        .values_list("pk", "archived_at", *_FIELDS)
    }
    names = cache(lambda pk: tuple(ColumnSet.objects.get(pk=pk).names))
    extras = ExtraColumns.objects.filter(pk__in=ids)
    for pk, columns, packed, edition in extras.values_list("pk", "columns", "packed", "edition"):
        found[pk].names, found[pk].packed, found[pk].edition = names(columns), packed, edition
    ratings = Rating.objects.filter(structure__in=ids).order_by("structure_id", "pk")
    for structure, pk, by, day, condition, *parts in ratings.values_list(
        "structure", "pk", "made_by", *_RATING
    ):
        found[structure].ratings.append(HeldRating(pk, Rated(day, condition, tuple(parts)), by is None))
    return {key_of(held.values["reference"]): held for held in found.values()}


def save(portfolio: int, structures: Collection[Held]) -> None:
    """Call in the transaction that loaded them."""
    stored_extras = [held.pk for held in structures if held.pk and held.extras_changed]
    if changed := [held for held in structures if held.is_changed]:
        _save_structures(portfolio, changed)
        _save_ratings(changed)
    column_set = cache(lambda names: ColumnSet.of(portfolio, names).pk)
    ExtraColumns.objects.filter(pk__in=stored_extras).delete()
    rows = [(h.pk, column_set(h.names), h.packed, h.edition) for h in structures if h.extras_changed]
    bulk.insert(ExtraColumns, ("structure_id", "columns_id", "packed", "edition"), rows)


def _save_structures(portfolio: int, changed: list[Held]) -> None:
    revision = Portfolio.next_revision(portfolio)

    def row(held: Held, last: int) -> list[Any]:
        values = held.values | {"line": held.values["line"] and json.dumps(held.values["line"])}
        return [*values.values(), revision, last]

    added = {held.values["reference"]: held for held in changed if held.pk is None}
    updated = [row(held, held.pk)[1:] for held in changed if held.pk]
    bulk.insert(
        Structure, (*_FIELDS, "revision", "portfolio_id"), [row(h, portfolio) for h in added.values()]
    )
    written = Structure.objects.filter(portfolio=portfolio, revision=revision).order_by()
    for reference, pk in written.values_list("reference", "pk"):
        added[reference].pk = pk
    bulk.update(Structure, (*_FIELDS[1:], "revision"), updated)  # The reference never changes.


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
