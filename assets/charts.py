"""The geometry of a stacked bar chart, which `assets/_chart.html` draws as SVG and lists as a table."""

import math
from dataclasses import dataclass
from typing import Any

WIDTH, HEIGHT = 560, 230
LEFT, TOP, BOTTOM = 58, 18, 26
MAX_LABELS = 9


@dataclass(frozen=True)
class Series:
    tone: str  # A CSS class, with a pattern as well as a colour.
    label: str
    counts: list[int]


def stacked(labels: list[str], series: list[Series]) -> dict[str, Any] | None:
    """None when there is nothing to draw."""
    columns = list(zip(*(each.counts for each in series), strict=True))
    if not (tallest := max(map(sum, columns), default=0)):
        return None
    power = 10 ** max(0, math.floor(math.log10(tallest / 4)))
    step = next(power * factor for factor in (1, 2, 5, 10) if 4 * power * factor >= tallest)
    floor, slot = HEIGHT - BOTTOM, (WIDTH - LEFT) / len(labels)
    per_count = (floor - TOP) / (step * math.ceil(tallest / step))
    width = min(56, 0.72 * slot)
    bars = []
    for index, (label, counts) in enumerate(zip(labels, columns, strict=True)):
        middle, top = LEFT + (index + 0.5) * slot, float(floor)
        pieces = []
        for each, count in zip(series, counts, strict=True):
            top -= count * per_count
            pieces.append(
                {"series": each, "count": count, "y": round(top, 1), "height": round(count * per_count, 1)}
            )
        bars.append(
            {
                "label": label,
                "is_labelled": index % math.ceil(len(labels) / MAX_LABELS) == 0,
                "x": round(middle - width / 2, 1),
                "middle": round(middle, 1),
                "pieces": pieces,
            }
        )
    ticks = [
        {"count": count, "y": round(floor - count * per_count, 1)} for count in range(0, tallest + step, step)
    ]
    frame = {"width": WIDTH, "height": HEIGHT, "left": LEFT, "bar_width": round(width, 1)}
    return frame | {
        "series": [each for each in series if any(each.counts)],
        "all_series": series,
        "bars": bars,
        "ticks": ticks,
    }
