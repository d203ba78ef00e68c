"""US customary units. Everything is stored in metric ones, and converted only to be shown or typed."""

import re
from dataclasses import dataclass
from typing import Any

from assets.models import ConditionSummary, Units
from assets.numbers import parse_number


@dataclass(frozen=True)
class Unit:
    symbol: str
    size: float = 1  # In the stored unit.
    extra_digits: int = 0  # After the point, to show it as finely as the stored unit.


_US = {
    "mm": Unit("in", 25.4, 1),
    "mm2": Unit("in²", 25.4**2, 2),
    "m": Unit("ft", 0.3048),
    "m2": Unit("ft²", 0.3048**2),
    "km": Unit("mi", 1.609344),
}
_SPELLINGS = {"mm": r'in|inch|inches|["\u201d\u2033]', "m": r"ft|foot|feet|['\u2019\u2032]"}


def unit_for(stored: str, units: str) -> Unit:
    """What a portfolio with these `units` uses in place of mm, mm2, m, m2, km or each."""
    return (units == Units.US and _US.get(stored)) or Unit(stored.replace("2", "²"))


def show(value: float, stored: str, units: str, digits: int = 1) -> str:
    unit = unit_for(stored, units)
    number = f"{value / unit.size:,.{digits + unit.extra_digits}f}"
    return f"{number} {unit.symbol}"


def figure(value: float, stored: str, units: str, grouping: str = ",") -> str:
    """With no unit and two decimals at most, but with as many as keep a small amount from reading as 0."""
    number = value / unit_for(stored, units).size
    places = next((each for each in (2, 4) if abs(number) >= 10 ** (1 - each)), 6)
    return f"{number:{grouping}.{places}f}".rstrip("0").rstrip(".")


def exact_figure(value: float, stored: str, units: str) -> str:
    """For a limit, which must not be rounded to something else."""
    return f"{value / unit_for(stored, units).size:.6f}".rstrip("0").rstrip(".")


def show_exactly(value: float, stored: str, units: str) -> str:
    return f"{float(exact_figure(value, stored, units)):.5g} {unit_for(stored, units).symbol}"


def digits_for(error_mm: float) -> int:
    return 2 if error_mm < 1 else 1 if error_mm < 10 else 0


def show_measured(mm: float, error_mm: float, units: str) -> str:
    """To the digits that its error deserves, and never with an error that reads as 0."""
    digits, unit = digits_for(error_mm), unit_for("mm", units)
    error_mm = max(error_mm, unit.size / 10 ** (2 + unit.extra_digits))
    return f"{show(mm, 'mm', units, digits).split()[0]} ± {show(error_mm, 'mm', units, digits)}"


def show_width(mm: float, units: str) -> str:
    return show(mm, "mm", units, 2 if mm < 10 else 0)


def describe(summary: ConditionSummary, units: str) -> str:
    """The stored description is always metric. This gives its one width in the portfolio's units."""
    if summary.max_width_mm is None:
        return summary.description
    return re.sub(r"[\d.,]+ mm", show_width(summary.max_width_mm, units), summary.description)


def parse_length(typed: Any, stored: str, *, often_thousands: bool = False) -> float:
    """In `stored`, which is mm or m, unless the number is followed by inches or feet in its place."""
    if us := re.fullmatch(rf"(.*?)(?:{_SPELLINGS[stored]})", str(typed).strip().lower()):
        return parse_number(us[1]) * _US[stored].size
    return parse_number(typed, stored, often_thousands=often_thousands)
