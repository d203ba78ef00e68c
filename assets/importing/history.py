"""What a record's rating changes in a structure's history. Nothing here touches the database."""

from datetime import date

from assets.importing.held import Held, HeldRating, Source
from assets.importing.options import Outcome, Unreadable
from assets.importing.records import Rated, Record
from assets.models import Condition

_CONDITIONS = [Condition.of(lowest).value for lowest in range(10)]
_GAPS, _ROW = "gaps", "rating"  # In `Held.imported`.


def rating_in(record: Record, held: Held, source: Source) -> Rated | None:
    """With the date and the condition that the row means. Its gaps are not yet filled."""
    if not (given := record.rated):
        return None
    if source.dates_ratings:
        if held.last_imported(source.origin).get(_ROW) == _as_written(record):
            return None
        if not (given := _edited(given, record, held)):
            return None
    if record.until and given.date == record.values["inspected_on"]:
        for each in held.ratings:  # A month alone may be that of an inspection whose day is known.
            if _day(given) < _day(each.rated) <= record.until:
                given = given._replace(date=each.rated.date)
    if (lowest := given.lowest) is None:
        return given
    if given.condition not in ("", _CONDITIONS[lowest]):
        earlier = [each.rated for each in _by_date(held) if _day(each.rated) <= _day(given)]
        if not earlier or _overlaid(earlier[-1], given, record.gaps).condition != given.condition:
            raise Unreadable(
                f"Its condition is {given.condition}, but a lowest rating of {lowest} is "
                f"{_CONDITIONS[lowest]}."
            )
    return Rated(given.date, _CONDITIONS[lowest], given.components)


def _as_written(record: Record) -> str:
    assert record.rated
    return " ".join(map(str, (record.values.get("inspected_on"), *record.rated[:2], *record.rated[2])))


def _edited(given: Rated, record: Record, held: Held) -> Rated | None:
    """An export repeats a rating on record, and someone who edits it seldom changes every cell to match."""
    inspected = record.values.get("inspected_on")
    that_day = [each.rated for each in held.ratings if each.rated.date == given.date]
    if any(
        _overlaid(each, given, record.gaps) == each and given.condition in ("", each.condition)
        for each in that_day
    ):
        return None
    if held.ratings and given.condition and given.lowest is not None:
        exported = that_day[-1] if that_day else held.in_force
        if given.condition == exported.condition:
            given = given._replace(condition="")
        elif _overlaid(exported, given, record.gaps).components == exported.components:
            given = given._replace(components=(None,) * len(given.components))
    if inspected and (not given.date or (that_day and inspected > given.date)):
        return given._replace(date=inspected)
    return given


def add(held: Held, given: Rated, record: Record, source: Source, is_older: bool, outcome: Outcome) -> bool:
    """Says whether the history changed."""
    if source.dates_ratings:
        held.remember(source.origin, {_ROW: _as_written(record)})
    changed = _place(held, given, record.gaps if given.lowest is not None else 0, source, is_older, outcome)
    if not changed:
        return False
    _carry_forward(held)
    in_force = held.in_force
    held.values.update(condition=in_force.condition, lowest_rating=in_force.lowest)
    if in_force.date and not given.date:
        outcome.note("the rating has no date, so a dated one stays in force.", 1, record.reference)
    return True


def _place(held: Held, given: Rated, gaps: int, source: Source, is_older: bool, outcome: Outcome) -> bool:
    """A file corrects the rating of its date. Of those with one date, the last recorded is in force."""
    that_day = [each for each in held.ratings if each.rated.date == given.date]
    if not that_day:
        held.ratings.append(HeldRating(None, given))
        _set_gaps(held, given.date, gaps)
        return True
    last = that_day[-1]
    if last.rated == given and not gaps and _GAPS not in held.imported:
        return False
    known = [last] if last.is_imported and not is_older else that_day
    is_known = any(_overlaid(each.rated, given, gaps) == each.rated for each in known)
    if not last.is_imported:
        if not is_known and not is_older:
            text = "an engineer rated the structure on the same date, and that rating stays."
            outcome.note(text, 1, held.values["reference"])
        return False
    corrected = _overlaid(last.rated, given, gaps)
    if not is_older and (given.lowest is not None or not is_known):
        left = gaps if last.rated.lowest is None else gaps & _gaps(held, given.date)
        _set_gaps(held, given.date, left)
    if is_known or (is_older and not source.edition):
        return False
    if source.edition:
        # The inventory rates a repaired bridge again under its old inspection's date, so both are kept.
        held.ratings.append(HeldRating(None, last.rated if is_older else corrected))
    if is_older or not source.edition:
        last.rated, last.is_changed = corrected, True
    return True


def _gaps(held: Held, day: date | None) -> int:
    return held.imported.get(_GAPS, {}).get(str(day), 0)


def _set_gaps(held: Held, day: date | None, gaps: int) -> None:
    if gaps != _gaps(held, day):
        held.imported.setdefault(_GAPS, {})[str(day)] = gaps
        held.extras_changed = True


def _carry_forward(held: Held) -> None:
    """Through the whole history, since the rating before another may be imported after it."""
    if _GAPS not in held.imported:
        return
    ratings = _by_date(held)
    last_imported = {each.rated.date: each for each in ratings if each.is_imported}
    before = None
    for at, each in enumerate(ratings):
        day = each.rated.date
        if at and ratings[at - 1].rated.date != day:
            before = ratings[at - 1].rated
        if before and last_imported.get(day) is each and (gaps := _gaps(held, day)):
            filled = _overlaid(before, each.rated, gaps)
            each.is_changed |= filled != each.rated
            each.rated = filled


def _day(rated: Rated) -> date:
    return rated.date or date.min


def _by_date(held: Held) -> list[HeldRating]:
    return sorted(held.ratings, key=lambda each: _day(each.rated))


def _overlaid(stored: Rated, given: Rated, gaps: int) -> Rated:
    """The given rating with its gaps filled. A condition alone keeps the components that agree with it."""
    if given.lowest is None:
        return stored._replace(date=given.date) if given.condition == stored.condition else given
    components = given.components
    if gaps:
        pairs = enumerate(zip(stored.components, components, strict=True))
        components = tuple(old if gaps >> at & 1 else new for at, (old, new) in pairs)
    return Rated(given.date, _CONDITIONS[min(each for each in components if each is not None)], components)
