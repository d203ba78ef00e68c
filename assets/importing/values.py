"""From a cell's text to a value. How a column writes numbers and dates is decided for the whole column."""

import re
from calendar import monthrange
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from django.utils import timezone

from assets.importing.fields import RATINGS, UNITS, squeezed
from assets.importing.options import Unreadable
from assets.importing.words import WORDS
from assets.numbers import MAX_LENGTH

BLANKS = frozenset(
    {"", "-", "--", "\u2013", "\u2014", "?", "n/a", "#n/a", "na", "n.a.", "null", "none", "nan"}
)
DATES = ("inspected_on", "rated_on")
MEASURES = ("length_m", "area_m2", "detour_km")
NO_COMPONENT = -1  # A rating of N: the structure has no such part.
_WHOLE = {
    "year_built": (1, 2200),
    "traffic": (0, 2**31 - 1),
    "interval_months": (1, 240),
    **dict.fromkeys(RATINGS, (0, 9)),
}
_SIMPLE = re.compile(r"-?[0-9]+(?:\.(?![0-9]{3}\Z)[0-9]+)?")  # Most numbers, which need no more thought.
_NUMERAL = re.compile(r"([+-]?[\d.,]*\d[.,]?(?:[eE][+-]?\d{1,2})?)(\D.*)?")
_GROUPING = re.compile("(?<=\\d)[\\s'\u2019](?=\\d{3}(?!\\d))")
_DOUBTFUL = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_SIGNS = str.maketrans("\u2212\u2013\uff0d\uff0e\uff0c", "---.,")  # Typographic and full-width.
_OTHER_MARK = {".": ",", ",": "."}
_TIME = re.compile(r"(?:T|,?\s+)\d{1,2}:\d\d.*")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])\s?(\d\d?)\2\s?(\d{4}|\d\d)")
_DAY_FORMS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_MONTH_FORMS = ("%Y %m", "%m %Y", "%b %Y", "%B %Y", "%b %y", "%B %y")
_FEET = re.compile(r"([\d.,]+) ?['\u2019\u2032](?:[ -]*(\d\d?(?:\.\d+)?) ?(?:[\"\u201d\u2033]|''))?")


class Period(NamedTuple):
    """A date that gives only a month or a year."""

    first: date
    last: date


class Exact(str):
    """A number that its file stored as a number, so that its point is surely a decimal point."""


def _numeral(text: str) -> tuple[str, str]:
    """The number, and what follows it."""
    found = len(text) <= MAX_LENGTH and _NUMERAL.fullmatch(_GROUPING.sub("", text.translate(_SIGNS)))
    return (found[1], squeezed(found[2] or "") or (found[2] or "").strip()) if found else ("", "")


def decimal_mark(text: str) -> str:
    """The mark that this number proves, or "?" if it depends on one, or "" if it has none."""
    if isinstance(text, Exact):
        return ""
    if _SIMPLE.fullmatch(text):
        return "." if "." in text else ""
    numeral = _numeral(text)[0]
    if not (marks := re.findall("[.,]", numeral)):
        return ""
    if _DOUBTFUL.fullmatch(numeral):
        return "?"
    return _OTHER_MARK[marks[-1]] if marks.count(marks[-1]) > 1 else marks[-1]


def number(text: str, mark: str, units: dict[str, float] | None = None, size: float = 1) -> float:
    """`mark` settles a number that could be read two ways. A unit in the cell goes before `size`."""
    if _SIMPLE.fullmatch(text):
        return float(text) if size == 1 else round(float(text) * size, 6)
    if units and "ft" in units and (feet := _FEET.fullmatch(text)):
        return round((number(feet[1], mark) + float(feet[2] or 0) / 12) * units["ft"], 6)
    numeral, unit = _numeral(text)
    own = "." if isinstance(text, Exact) else decimal_mark(text)
    mark = mark if own == "?" else own or "."
    if not mark:
        raise Unreadable("could be read two ways, and this column has both kinds of decimal mark")
    if _GROUPED[mark].fullmatch(numeral):
        numeral = numeral.replace(_OTHER_MARK[mark], "")
    with suppress(ValueError, KeyError):
        size = (units or {})[unit] if unit else size
        value = float(numeral.replace(mark, "."))
        return value if size == 1 else round(value * size, 6)
    raise Unreadable("is not a number")


def _without_time(text: str) -> str:
    return _TIME.sub("", text) if len(text) <= MAX_LENGTH else ""


def date_order(text: str) -> str:
    """The order that this date proves, or "?" if it depends on one, or "" if it does not."""
    if not (found := _YEAR_LAST.fullmatch(_without_time(text))):
        return ""
    first, second = int(found[1]), int(found[3])
    if first == second or min(first, second) > 12:
        return ""
    return "mdy" if second > 12 else "dmy" if first > 12 or found[2] == "." else "?"


def full_year(two_digits: int) -> int:
    """An inspection is never in the future."""
    now = timezone.localdate().year
    return now - (now - two_digits) % 100


def first_day(when: date | Period) -> date:
    return when.first if isinstance(when, Period) else when


def day(text: str, order: str) -> date | Period:
    bare = _without_time(text)
    with suppress(ValueError):
        if found := _YEAR_LAST.fullmatch(bare):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            if not order and date_order(bare) == "?":
                raise LookupError
            month_first = (order or date_order(bare)) == "mdy"
            month, number = (first, second) if month_first else (second, first)
            return date(year if len(found[4]) == 4 else full_year(year), month, number)
        if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", bare):  # A spreadsheet's count of days.
            return date(1899, 12, 30) + timedelta(int(float(bare)))
        if re.fullmatch(r"\d{8}", bare):
            return date.fromisoformat(bare)
    spaced = " ".join(re.findall(r"[^\W_年月日]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", bare)))
    for form in (*_DAY_FORMS, *_MONTH_FORMS, "%Y"):
        with suppress(ValueError):
            start = datetime.strptime(spaced, form).date()
            start = start.replace(year=full_year(start.year % 100)) if "%y" in form else start
            if form in _DAY_FORMS:
                return start
            month = 12 if form == "%Y" else start.month
            return Period(start, date(start.year, month, monthrange(start.year, month)[1]))
    raise Unreadable("is not a date")


def reader(name: str, style: str, size: float = 1) -> Callable[[str], Any]:
    """Reads one field's cells, with None for a blank. `style` is a decimal mark or an order of dates."""

    @lru_cache(maxsize=2**14, typed=True)
    def read(text: str) -> Any:
        if text.lower() in BLANKS and text.lower() not in WORDS.get(name, ()):
            return None
        if name in WORDS:
            return _choice(name, text)
        if text.lower() == "unknown":
            return None
        if name in RATINGS and text.upper() == "N":
            return NO_COMPONENT
        if name in DATES:
            return _past(text, style)
        if name in MEASURES:
            if not 0 <= (value := number(text, style, UNITS[name], size)) < 1e12:
                raise Unreadable("is negative" if value < 0 else "is too large")
            return value
        return _whole(name, text, style, size)

    return read


def _choice(name: str, text: str) -> str | None:
    if value := WORDS[name].get(squeezed(text)):
        return value
    if name in ("kind", "material"):
        return "other"
    if squeezed(text) in ("unknown", "notrated", "unrated"):
        return None
    raise Unreadable(f"is not one of: {', '.join(dict.fromkeys(WORDS[name].values()))}")


def _past(text: str, order: str) -> date | Period:
    try:
        value = first_day(when := day(text, order))
    except LookupError:
        raise Unreadable("could be read two ways, and this column has both orders of day and month") from None
    if value > timezone.localdate() + timedelta(1):  # The server's today may be the owner's yesterday.
        raise Unreadable("is in the future")
    if value.year < 1900:
        raise Unreadable("is before 1900")
    return when


def _whole(name: str, text: str, mark: str, size: float) -> int | None:
    # Unless the column shows that it has decimals, 1,250 and 1.250 are both 1250.
    value = number(text, mark or ("," if "." in text else "."), UNITS.get(name), size)
    least, most = _WHOLE[name]
    if value == 0 and least:  # How registers say that they do not know.
        return None
    if not least <= value <= most or not (name == "traffic" or value.is_integer()):
        raise Unreadable(f"is not a whole number from {least} to {most}")
    return round(value)
