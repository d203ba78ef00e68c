"""US customary units. Everything is stored in metric ones, and converted only to be shown or typed."""

from dataclasses import dataclass

from assets.models import Units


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


def unit_for(stored: str, units: str) -> Unit:
    """What a portfolio with these `units` uses in place of mm, mm2, m, m2, km or each."""
    return (units == Units.US and _US.get(stored)) or Unit(stored.replace("2", "²"))


def show(value: float, stored: str, units: str, digits: int = 1) -> str:
    unit = unit_for(stored, units)
    number = f"{value / unit.size:,.{digits + unit.extra_digits}f}"
    return f"{number} {unit.symbol}"
