"""A selection of structures in figures: what the dashboard shows."""

from datetime import date

import numpy as np
from django.utils import timezone

from assets.charts import Series
from assets.index import Selection
from assets.index.table import NEVER, Column, Details, code
from assets.models import Condition, DefectKind, Scour

MAX_YEARS = 40
QUARTERS_AHEAD = 8
STATES = [
    ("poor severe", "State 4"),
    ("poor", "State 3"),
    ("fair", "State 2"),
    ("good", "State 1"),
    ("not_rated", "No state"),
]


def totals(selection: Selection) -> dict[str, int]:
    table, rows = selection.table, selection.rows
    marks = {
        "poor": table.condition[rows] == code(Condition, Condition.POOR),
        "not_rated": table.condition[rows] == 0,
        "scour_critical": table.scour[rows] == code(Scour, Scour.CRITICAL),
        "overdue": table.due[rows] < timezone.localdate().toordinal(),
        "never_inspected": table.due[rows] == NEVER,
    }
    return {"structures": len(rows)} | {name: int(marked.sum()) for name, marked in marks.items()}


def condition_by_year(selection: Selection) -> tuple[list[str], list[Series]]:
    """At each year's end, by the latest dated rating until then."""
    history = selection.table.history
    kept = _of(selection, history)
    structure, year, condition = history.structure[kept], history.year[kept], history.condition[kept]
    if not len(year):
        return [], []
    first = max(int(year.min()), int(year.max()) - MAX_YEARS + 1)
    years, classes = int(year.max()) - first + 1, len(Condition) + 1
    slot = (year.astype(np.int64) - first).clip(0) * classes
    follows = np.flatnonzero(structure[1:] == structure[:-1]) + 1
    entered = np.bincount(slot + condition, minlength=years * classes)
    left = np.bincount(slot[follows] + condition[follows - 1], minlength=years * classes)
    counts = (entered - left).reshape(years, classes).cumsum(axis=0)
    series = [
        Series(value, label, counts[:, code(Condition, value)].tolist())
        for value, label in Condition.choices[::-1]
    ]
    # Without these, a register's first years would look as if few structures were poor.
    series.append(Series("not_rated", "No rating yet", (len(selection) - counts.sum(axis=1)).tolist()))
    return [str(first + offset) for offset in range(years)], series


def findings_by_kind(selection: Selection) -> tuple[list[str], list[Series]]:
    """Those seen at or since each structure's last inspection."""
    found = selection.table.finding_counts
    kept = _of(selection, found)
    counts = np.zeros((len(STATES), len(DefectKind) + 1), np.int64)
    np.add.at(counts, (found.state[kept], found.kind[kept]), found.count[kept])
    return DefectKind.labels, [
        Series(*state, row.tolist()) for state, row in zip(STATES, counts[::-1, 1:], strict=True)
    ]


def inspections_due(selection: Selection) -> tuple[list[str], list[Series]]:
    today = timezone.localdate()
    quarters = [
        divmod(4 * today.year + (today.month - 1) // 3 + ahead, 4) for ahead in range(QUARTERS_AHEAD + 1)
    ]
    starts = [today, *(date(year, 3 * quarter + 1, 1) for year, quarter in quarters[1:])]
    due = selection.table.due[selection.rows]
    before = [int((due < start.toordinal()).sum()) for start in starts]
    labels = ["Overdue", *(f"Q{quarter + 1} '{year % 100:02}" for year, quarter in quarters[:-1])]
    return labels, [
        Series("poor", "Overdue", [before[0]] + [0] * QUARTERS_AHEAD),
        Series("planned", "Falling due", [0, *np.diff(before).tolist()]),
    ]


def _of(selection: Selection, details: Details) -> Column:
    return np.isin(details.structure, selection.table.id[selection.rows], kind="table")
