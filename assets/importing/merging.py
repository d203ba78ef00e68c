"""What a record changes in a structure. Nothing here touches the database."""

import math
import zlib
from datetime import date
from typing import Any

from assets.importing import history
from assets.importing.changes import SEVERITIES, severity
from assets.importing.held import Held, Source
from assets.importing.options import Change, Outcome, Unreadable
from assets.importing.records import Record
from assets.models import ExtraColumns, Structure
from assets.models.extras import EXPORT, FILE, OWN

ELSEWHERE_M = 100
_PLACE = frozenset(Structure.PLACE_FIELDS)


def merge(held: Held, record: Record, source: Source, outcome: Outcome) -> bool:
    """Says whether anything changed. An older row only adds what the structure lacks."""
    if held.is_archived:
        raise Unreadable("This structure is archived. To update it, restore it from the portfolio's page.")
    last = held.last_imported(source.origin)
    if held.pk and not source.is_inventory and source.origin == FILE:
        _check_is_the_same(held.values, last, record.values, source.kind)
    rating = history.rating_in(record, held, source)

    if is_older := _is_older(held, last, record, source):
        outcome.note("older than what is on record, so only the rating and missing values are taken.", 1)
    elif source.edition and (not held.edition or source.edition > held.edition):
        held.edition, held.extras_changed = source.edition, True
    if record.state and record.state != held.state:
        held.state, held.extras_changed = record.state, True

    changed = _merge_values(held, last, record, source, is_older, outcome)
    changed |= _merge_extras(held, record.names or source.names, record.packed, source.origin, is_older)
    if rating:
        changed |= history.add(held, rating, record, source, is_older, outcome)
    held.is_changed |= changed
    return changed


def _check_is_the_same(
    stored: dict[str, Any], last: dict[str, Any], given: dict[str, Any], kind: str
) -> None:
    """Two files may each number their rows from 1."""
    name = stored["name"]
    if given.get("name", name).casefold() in (name.casefold(), last.get("name", name).casefold()):
        return
    difference = ""
    if name != stored["reference"] and given.get("kind", kind) not in ("", stored["kind"], last.get("kind")):
        difference = f"whose type is {stored['kind']}"
    if "latitude" in given and stored["latitude"] is not None and _place(given) != last.get("place"):
        east = (given["longitude"] - stored["longitude"]) * math.cos(math.radians(given["latitude"]))
        if (metres := 111_200 * math.hypot(east, given["latitude"] - stored["latitude"])) > ELSEWHERE_M:
            difference = f"{metres / 1000:,.1f} km away"
    if difference:
        raise Unreadable(
            f"This reference belongs to {name!r}, {difference}. Give this row another, "
            "or rename that structure first if they are the same."
        )


def _is_older(held: Held, last: dict[str, Any], record: Record, source: Source) -> bool:
    """Than what has been imported. A later date that someone typed does not make a new file old."""
    known = held.values["inspected_on"]
    if known and "inspected_on" in last:
        known = min(known, date.fromisoformat(last["inspected_on"]))
    elif source.edition and held.edition:
        known = None
    if known and (given := record.values.get("inspected_on")):
        until = record.until or given
        if not given <= known <= until:
            return until < known
    return bool(source.edition and held.edition and source.edition < held.edition)


def _place(values: dict[str, Any]) -> str:
    line = f" {zlib.crc32(repr(values['line']).encode())}" if "line" in values else ""
    return f"{values['latitude']:.8f} {values['longitude']:.8f}{line}"


def _is_same(one: Any, other: Any) -> bool:
    """A workbook keeps 16 digits of a number's 17."""
    return one == other or (type(one) is type(other) is float and math.isclose(one, other, rel_tol=1e-14))


def _merge_values(
    held: Held, last: dict[str, Any], record: Record, source: Source, is_older: bool, outcome: Outcome
) -> bool:
    """Only what differs from the last import is taken, so that an edit made since then lasts."""
    stored, given = held.values, record.values
    news = given.copy()
    if inspected := given.get("inspected_on"):
        news["inspected_on"] = inspected.isoformat()
    if "latitude" in given:
        for name in _PLACE if "line" in given else ("latitude", "longitude"):
            del news[name]
        news["place"] = _place(given)
    if not held.pk and not last:
        stored.update(given)
        held.remember(source.origin, news)
        return True
    if news == last and given.items() <= stored.items():
        return False
    news = {name: value for name, value in news.items() - last.items() if not _is_same(value, last.get(name))}
    if is_older:
        lacking = {name for name in news.keys() - last.keys() if stored.get(name) in (None, "")}
        lacking -= set() if stored["latitude"] is None else {"place"}
        news = {name: value for name, value in news.items() if name in lacking}

    taken = {name: given[name] for name in news if name != "place"}
    # A line decides where its pin stands, so a point alone does not move it.
    if "place" in news and not (stored["line"] and given.get("line") in (None, stored["line"])):
        taken |= {name: given[name] for name in _PLACE & given.keys()}
    if inspected and (typed := stored["inspected_on"]) and inspected < typed:
        taken.pop("inspected_on", None)
        if (record.until or inspected) < typed:  # What a later inspection found is not made better.
            for name in taken.keys() & SEVERITIES.keys():
                if stored[name] != last.get(name) and severity(name, taken[name]) < severity(
                    name, stored[name]
                ):
                    del taken[name]
    taken = {name: value for name, value in taken.items() if not _is_same(value, stored[name])}
    stored.update(taken)
    held.remember(source.origin, news)
    if not given.items() <= stored.items():
        _say_what_stays(stored, given, is_older, outcome)
    return bool(taken)


def _say_what_stays(stored: dict[str, Any], given: dict[str, Any], is_older: bool, outcome: Outcome) -> None:
    for name in SEVERITIES:
        if name in given and severity(name, given[name]) > max(severity(name, stored[name]), 0):
            outcome.withheld.append(
                Change(stored["reference"], stored["name"], name, stored[name], given[name])
            )
    compared = given.keys() - {"inspected_on", *(_PLACE if stored["line"] else ())}
    if not is_older and not all(_is_same(given[name], stored[name]) for name in compared):
        outcome.note("edited since the last import, and the edit stays.", 1, stored["reference"])


def _merge_extras(held: Held, names: tuple[str, ...], packed: str, origin: str, is_older: bool) -> bool:
    if not names:
        return False
    if OWN not in held.imported:
        if names == held.names and (is_older or packed == held.packed):
            return False
        if (names == held.names and origin == FILE) or (held.pk is None and not held.names):
            held.names, held.packed, held.extras_changed = names, packed, True
            return True
    stored = held.extras
    spellings = {name.casefold(): name for name in stored if name not in names}
    given = {spellings.pop(n.casefold(), n): text for n, text in ExtraColumns.unpack(names, packed).items()}
    merged = stored | given | stored if is_older else stored | _news(held, stored, given, origin)
    if all(stored.get(name, "") == text for name, text in merged.items()):
        return False
    held.names, held.packed, held.extras_changed = tuple(merged), ExtraColumns.pack(merged.values()), True
    return True


def _news(held: Held, stored: dict[str, str], given: dict[str, str], origin: str) -> dict[str, str]:
    """The extra columns that do not merely repeat a text that someone has since replaced."""
    replaced = {each: dict(held.imported.get(OWN, {}).get(each, {})) for each in (FILE, EXPORT)}
    news = {name: text for name, text in given.items() if replaced[origin].get(name) != text}
    for name, text in news.items():
        is_different = text != stored.get(name, "")
        if origin == EXPORT and is_different:
            replaced[FILE].setdefault(name, stored.get(name, ""))
        replaced[origin].pop(name, None)
        if is_different:
            replaced[EXPORT].pop(name, None)
    if OWN in held.imported or any(replaced.values()):
        held.extras_changed |= replaced != held.imported.get(OWN)
        held.imported[OWN] = replaced
    return news
