"""The factors that earn a structure points."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from django.db.models import TextChoices
from django.utils import timezone

from assets.index import Table
from assets.index.table import Column, code
from assets.models import Condition, Posting, Scour
from inspection.models import Action

QUIET, BUSY = 100, 100_000  # Vehicles a day.
LONG_DETOUR_KM = 50


@dataclass(frozen=True)
class Facts:
    """Some rows of the table, and for each the code of its most pressing unfinished action."""

    table: Table
    rows: Column
    action: Column
    heavy_roads: list[int]  # The structures whose latest drives found a heavy stretch.
    _taken: dict[str, Column] = field(default_factory=dict)

    def __getitem__(self, column: str) -> Column:
        if column not in self._taken:
            self._taken[column] = (
                self.action if column == "action" else getattr(self.table, column)[self.rows]
            )
        return self._taken[column]


@dataclass(frozen=True)
class Factor:
    label: str
    points: int
    share: Callable[[Facts], Column]  # Of its points that each structure earns, from 0 to 1.
    is_need: bool = True  # A need puts a structure on the list. The others only move it up.
    help: str = ""


def _is(column: str, choice: TextChoices) -> Callable[[Facts], Column]:
    return lambda facts: facts[column] == code(type(choice), choice)


def _is_poor_on_record(facts: Facts) -> Column:
    return _is("condition", Condition.POOR)(facts) & ~facts["is_suggested"]


def _traffic(facts: Facts) -> Column:
    return np.log(np.fmax(facts["traffic"], QUIET).clip(max=BUSY) / QUIET) / math.log(BUSY / QUIET)


FACTORS = {
    "poor": Factor("Poor condition", 40, _is_poor_on_record),
    "serious": Factor(
        "Rated 3 or lower", 20, lambda facts: facts["lowest_rating"] <= 3, help="On top of poor."
    ),
    "scour_critical": Factor("Scour-critical", 40, _is("scour", Scour.CRITICAL)),
    "scour_action": Factor("Needs scour protection", 15, _is("scour", Scour.ACTION_NEEDED)),
    "closed": Factor("Closed", 30, _is("posting", Posting.CLOSED)),
    "posting_recommended": Factor("Posting recommended", 25, _is("posting", Posting.RECOMMENDED)),
    "posted": Factor("Posted or restricted", 20, _is("posting", Posting.RESTRICTED)),
    "survey_poor": Factor("Survey suggests poor", 30, _is("suggested", Condition.POOR)),
    "state_4": Factor("Element in state 4", 50, lambda facts: facts["worst_state"] == 4),
    "state_3": Factor("Element in state 3", 10, lambda facts: facts["worst_state"] == 3),
    "growth": Factor("Defects are growing", 20, lambda facts: facts["grown"] > 0),
    "heavy_road": Factor(
        "Heavy stretch of road",
        30,
        lambda facts: np.isin(facts["id"], facts.heavy_roads),
        help="By the latest drive of each lane.",
    ),
    "urgent_action": Factor("Urgent action", 80, _is("action", Action.Priority.URGENT)),
    "high_action": Factor("High-priority action", 25, _is("action", Action.Priority.HIGH)),
    "normal_action": Factor("Normal-priority action", 5, _is("action", Action.Priority.NORMAL)),
    "low_action": Factor("Low-priority action", 1, _is("action", Action.Priority.LOW)),
    "fair": Factor("Fair condition", 10, _is("condition", Condition.FAIR), is_need=False),
    "scour_unknown": Factor("Scour not evaluated", 10, _is("scour", Scour.UNKNOWN), is_need=False),
    "overdue": Factor(
        "Inspection overdue", 3, lambda facts: facts["due"] < timezone.localdate().toordinal(), is_need=False
    ),
    "traffic": Factor(
        "Traffic",
        15,
        _traffic,
        is_need=False,
        help=f"None at {QUIET} vehicles a day, and a third more for each ten times that, to {BUSY:,}.",
    ),
    "detour": Factor(
        "Detour",
        8,
        lambda facts: np.fmax(facts["detour_km"] / LONG_DETOUR_KM, 0).clip(max=1),
        is_need=False,
        help=f"In proportion to its length, to {LONG_DETOUR_KM} km (31 miles).",
    ),
}
