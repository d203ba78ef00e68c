"""A defect's history as charts and sentences. `inspection/_trend.html` draws the charts."""

import math
from datetime import date
from typing import Any

from assets.units import figure, show_measured, unit_for
from inspection.tracking.history import MAX_YEARS, MIN_DAYS, MIN_SIGHTINGS, History, Point, Rate

WIDTH, HEIGHT = 560, 230
LEFT, RIGHT, TOP, BOTTOM = 58, 40, 14, 26
LABEL_PX = 70


def charts(history: History, units: str) -> list[dict[str, Any]]:
    is_crack = history.defect.kind == "crack"
    size = ("Length", "mm") if is_crack else ("Area", "mm2")
    drawn = [
        _chart("Greatest width", "mm", history.widths, history.gauges, history.width_rate, units),
        _chart(*size, history.sizes, [], history.size_rate, units),
    ]
    if drawn[0] and history.awaits_confirming and not history.width_rate:
        drawn[0]["rate"] = "There is no rate until its growth is confirmed."
    return [chart for chart in drawn if chart]


def _chart(
    title: str, stored: str, points: list[Point], gauges: list[Point], rate: Rate | None, units: str
) -> dict[str, Any] | None:
    if not (both := points + gauges):
        return None
    unit = unit_for(stored, units)
    tallest = max(each.value + each.error for each in both) / unit.size
    power = 10.0 ** math.floor(math.log10(tallest / 4))
    step = next(power * factor for factor in (1, 2, 5, 10) if 4 * power * factor >= tallest)
    steps, days = math.ceil(tallest / step), sorted({each.day for each in both})

    def x(day: date) -> float:
        along = (day - days[0]) / (days[-1] - days[0]) if len(days) > 1 else 0.5
        return round(LEFT + 20 + along * (WIDTH - LEFT - RIGHT - 20), 1)

    def y(value: float) -> float:
        return round(
            HEIGHT - BOTTOM - max(0, value) / unit.size / (steps * step) * (HEIGHT - BOTTOM - TOP), 1
        )

    def marks(series: list[Point]) -> list[dict[str, Any]]:
        return [
            {"x": x(p.day), "y": y(p.value), "top": y(p.value + p.error), "bottom": y(p.value - p.error)}
            | {"day": p.day, "words": _amount(p.value, p.error, stored, units)}
            for p in series
        ]

    labelled: list[date] = []
    for day in days:
        labelled += [day] * (not labelled or x(day) - x(labelled[-1]) >= LABEL_PX)
    return {
        "title": f"{title}, {unit.symbol}",
        "frame": {"width": WIDTH, "height": HEIGHT, "left": LEFT},
        "ticks": [{"y": y(i * step * unit.size), "label": f"{i * step:,.10g}"} for i in range(steps + 1)],
        "days": [{"x": x(day), "day": day} for day in labelled],
        "points": marks(points),
        "gauges": marks(gauges),
        "rate": _rate(rate, stored, units),
    }


def _amount(value: float, error: float, stored: str, units: str) -> str:
    if stored == "mm":
        return show_measured(value, error, units)
    value, error = (figure(float(f"{each:.3g}"), stored, units) for each in (value, error))  # type: ignore[assignment]
    return f"{value} ± {error} {unit_for(stored, units).symbol}"


def _rate(rate: Rate | None, stored: str, units: str) -> str:
    if rate is None:
        return f"A rate needs {MIN_SIGHTINGS} measurements, over at least {MIN_DAYS} days."
    amount = _amount(rate.per_year, rate.error, stored, units).replace("-", "\N{MINUS SIGN}")
    return (
        f"Growing by {amount} a year." if rate.is_growth else f"No growth beyond the error: {amount} a year."
    )


def outlook(history: History) -> str:
    if (forecast := history.forecast) is None:
        return ""
    soon, late = forecast.earliest, forecast.latest
    if soon is None:
        when = f"is more than {MAX_YEARS} years away"
    elif late is None:
        when = f"is reached in {soon:%B %Y} at the earliest"
    else:
        when = f"is reached between {soon:%B %Y} and {late:%B %Y}"
    return f"If it goes on at this rate, state {forecast.state} {when}."
