"""What a record changes in a structure. Nothing here touches the database."""

import math
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from assets.importing.options import Outcome, Unreadable
from assets.importing.records import Rated, Record
from assets.models import Condition, ExtraColumns

ELSEWHERE_KM = 2
PLACE = ("latitude", "longitude", "line", "south", "west", "north", "east")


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
    ratings: list[HeldRating] = field(default_factory=list)  # In the order that they were recorded.
    is_changed: bool = False
    extras_changed: bool = False

    @property
    def extras(self) -> dict[str, str]:
        return ExtraColumns.unpack(self.names, self.packed)


@dataclass(frozen=True)
class Source:
    """What is true of the whole file."""

    names: tuple[str, ...]  # Of its extra columns.
    # Two years of the inventory often report one inspection. The file with the later edition is the newer.
    edition: date | None
    has_sure_references: bool


def merge(held: Held, record: Record, source: Source, outcome: Outcome) -> bool:
    """Says whether anything changed. An older row only adds what the structure lacks."""
    if held.is_archived:
        raise Unreadable("This structure is archived. To update it, restore it from the portfolio's page.")
    if held.pk and not source.has_sure_references:
        _check_is_the_same(held.values, record.values)
    given, stored = record.values.get("inspected_on"), held.values["inspected_on"]
    if given and stored and given != stored:
        is_older = given < stored
    else:
        is_older = bool(source.edition and held.edition and source.edition < held.edition)
    if is_older:
        outcome.note("older than what is on record, so only the rating and missing values are taken.", 1)
    elif source.edition and (not held.edition or source.edition > held.edition):
        held.edition, held.extras_changed = source.edition, True

    changed = not record.values.items() <= held.values.items() and _merge_values(
        held.values, record.values, is_older
    )
    changed |= _merge_extras(held, source.names, record.packed, is_older)
    if record.rated and _merge_rating(held.ratings, record.rated, source, is_older, outcome):
        in_force = max(reversed(held.ratings), key=lambda each: each.rated.date or date.min).rated
        held.values.update(condition=in_force.condition, lowest_rating=in_force.lowest)
        if in_force.date and not record.rated.date:
            outcome.note("the rating has no date, so a dated one stays in force.", 1)
        changed = True
    held.is_changed |= changed
    return changed


def _check_is_the_same(stored: dict[str, Any], given: dict[str, Any]) -> None:
    """Two files may each number their rows from 1."""
    if "latitude" not in given or stored["latitude"] is None:
        return
    if given.get("name", stored["name"]).casefold() == stored["name"].casefold():
        return
    east = (given["longitude"] - stored["longitude"]) * math.cos(math.radians(given["latitude"]))
    if (km := 111.2 * math.hypot(east, given["latitude"] - stored["latitude"])) > ELSEWHERE_KM:
        raise Unreadable(
            f"This reference belongs to {stored['name']!r}, {km:,.0f} km away. Give this row another, "
            "or rename that structure first if they are the same."
        )


def _merge_values(stored: dict[str, Any], given: dict[str, Any], is_older: bool) -> bool:
    # A line decides where its pin stands, so a point alone does not move it.
    keeps_place = (is_older and stored["latitude"] is not None) or (
        stored["line"] and given.get("line") in (None, stored["line"])
    )
    changed = False
    for name, value in given.items():
        old = stored[name]
        if old == value or (keeps_place and name in PLACE) or (is_older and old not in (None, "")):
            continue
        # A workbook keeps 16 digits of a number's 17.
        if not (isinstance(old, float) and math.isclose(old, value, rel_tol=1e-14)):
            stored[name], changed = value, True
    return changed


def _merge_extras(held: Held, names: tuple[str, ...], packed: str, is_older: bool) -> bool:
    if not names or (names == held.names and (is_older or packed == held.packed)):
        return False
    if names == held.names or (held.pk is None and not held.names):
        held.names, held.packed, held.extras_changed = names, packed, True
        return True
    stored = held.extras
    spellings = {name.casefold(): name for name in stored if name not in names}
    given = {spellings.pop(n.casefold(), n): text for n, text in ExtraColumns.unpack(names, packed).items()}
    merged = stored | given | (stored if is_older else {})
    if all(stored.get(name, "") == text for name, text in merged.items()):
        return False
    held.names, held.packed, held.extras_changed = tuple(merged), ExtraColumns.pack(merged.values()), True
    return True


def _merge_rating(
    ratings: list[HeldRating], given: Rated, source: Source, is_older: bool, outcome: Outcome
) -> bool:
    """A file corrects the rating of its date. Of those with one date, the last recorded is in force."""
    that_day = [each for each in ratings if each.rated.date == given.date]
    if not that_day:
        ratings.append(HeldRating(None, given))
        return True
    if source.edition and (last := that_day[-1]).is_imported:
        # The inventory rates a repaired bridge again under its old inspection's date, so both are kept.
        if given in [each.rated for each in (that_day if is_older else [last])]:
            return False
        ratings.append(HeldRating(None, last.rated if is_older else given))
        if is_older:
            last.rated, last.is_changed = given, True
        return True
    known = that_day[-1:] if that_day[-1].is_imported else that_day
    if is_older or any(_overlaid(each.rated, given) == each.rated for each in known):
        return False
    if not that_day[-1].is_imported:
        outcome.note("an engineer rated the structure on the same date, and that rating stays.", 1)
        return False
    that_day[-1].rated, that_day[-1].is_changed = _overlaid(that_day[-1].rated, given), True
    return True


def _overlaid(stored: Rated, given: Rated) -> Rated:
    """Components that a file does not give are left alone, unless they contradict its condition."""
    if given.lowest is None:
        return stored if given.condition == stored.condition else given
    pairs = zip(stored.components, given.components, strict=True)
    both = given._replace(components=tuple(old if new is None else new for old, new in pairs))
    return both._replace(condition=Condition.of(both.lowest or 0).value)
