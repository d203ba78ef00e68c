"""A portfolio's structures in order of points, with their costs and the budget line."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np
from django.db.models import Case, Min, Sum, When
from django.http import Http404

from assets import units
from assets.index import Selection, select
from assets.index.filters import cleaned
from assets.index.table import Column, code
from assets.models import Condition, Portfolio, Structure
from inspection.models import Action, Priorities
from inspection.roads.models import Road
from inspection.roads.wording import heavy_distress
from inspection.worklist.factors import FACTORS, Facts


@dataclass(frozen=True)
class Reason:
    factor: str
    text: str
    points: int

    @property
    def is_need(self) -> bool:
        return FACTORS[self.factor].is_need


@dataclass(frozen=True)
class Item:
    rank: int
    structure: Structure
    points: int
    reasons: list[Reason]
    actions: list[Action]
    cost: Decimal | None
    cost_basis: str  # actions, some_actions, estimate or none
    running_cost: Decimal
    within_budget: bool | None


def priorities_of(portfolio: Portfolio) -> Priorities:
    return Priorities.objects.filter(portfolio=portfolio).first() or Priorities(portfolio=portfolio)


def points_of(priorities: Priorities) -> dict[str, int]:
    return {name: priorities.points.get(name, factor.points) for name, factor in FACTORS.items()}


def worklist(user: Any, query: Any) -> "Worklist":
    """Of the portfolio that the query names, or else the largest. Filters hide rows, never re-rank."""
    chosen, everything = cleaned(query), select(user)
    owners = everything.table.portfolio[everything.rows]
    offered = [each for each in everything.portfolios if chosen["portfolio"] in (None, each.pk)]
    if not offered:
        raise Http404
    sizes = np.bincount(owners, minlength=max(each.pk for each in offered) + 1)
    portfolio = max(offered, key=lambda each: (sizes[each.pk] > 0, not each.is_demo, sizes[each.pk]))
    return Worklist(everything.where(owners == portfolio.pk), portfolio, chosen)


class Worklist:
    """A paginator can slice it into items. Sums of money are whole hundredths, so that they are exact."""

    def __init__(self, owned: Selection, portfolio: Portfolio, filters: dict[str, Any]) -> None:
        self.portfolio, self.portfolios = portfolio, owned.portfolios
        self.priorities = priorities_of(portfolio)
        self._owned, self._weights = owned, points_of(self.priorities)
        table = owned.table
        action, cents = self._from_actions(table.id[owned.rows])

        # Of any portfolio, since SQLite would otherwise go through all the structures of this one.
        self._heavy = Road.objects.filter(heavy_m__gt=0)
        self._heavy_ids = list(self._heavy.values_list("pk", flat=True))
        everyone = self._facts(owned.rows, action)
        needs = [
            FACTORS[name].share(everyone)
            for name, points in self._weights.items()
            if points and FACTORS[name].is_need
        ]
        listed = np.flatnonzero(np.any([action > 0, *needs], axis=0))
        points = reduce(np.add, self._points(self._facts(owned.rows[listed], action[listed])).values())
        order = np.argsort(table.reference.ranks[owned.rows[listed]] - (points << 31))
        self._rows, self._action, cents = (each[listed[order]] for each in (owned.rows, action, cents))

        self._is_estimate = np.isnan(cents)
        if self.priorities.estimate_per_m2 is not None:
            estimates = 100 * (table.area_m2[self._rows] * self.priorities.estimate_per_m2).round()
            cents = np.where(self._is_estimate & (estimates > 0), estimates, cents)
        self._cents, self._running = cents, np.nancumsum(cents)
        self.size, self.total_cost = len(cents), _money(np.nansum(cents))
        self.uncosted = int(np.isnan(cents).sum())
        self.funded: int | None = None  # How many lie above the budget line.
        if self.priorities.budget is not None:
            self.funded = int(np.searchsorted(self._running, float(100 * self.priorities.budget), "right"))
            self.funded_cost = _money(np.nansum(cents[: self.funded]))
            self.funded_uncosted = int(np.isnan(cents[: self.funded]).sum())
        self._shown = np.flatnonzero(np.isin(self._rows, owned.filtered(filters).rows, kind="table"))

    def __len__(self) -> int:
        return len(self._shown)

    @property
    def shown_above_line(self) -> int | None:
        return None if self.funded is None else int(np.searchsorted(self._shown, self.funded))

    def __getitem__(self, part: slice) -> list[Item]:
        places = self._shown[part]
        rows = self._rows[places]
        structures = self._owned.structures(rows)
        earned = self._points(self._facts(rows, self._action[places]))
        actions = defaultdict(list)
        for action in Action.objects.unfinished().filter(structure__in=structures):
            actions[action.structure_id].append(action)
        heavy = dict(self._heavy.filter(structure__in=structures).values_list("pk", "heavy"))
        items = []
        for index, (place, structure) in enumerate(zip(places.tolist(), structures, strict=True)):
            reasons = [
                Reason(name, _wording(name, structure, heavy), int(points[index]))
                for name, points in earned.items()
                if points[index]
            ]
            cost = None if np.isnan(self._cents[place]) else _money(self._cents[place])
            basis = (
                "actions" if all(each.cost is not None for each in actions[structure.pk]) else "some_actions"
            )
            items.append(
                Item(
                    rank=place + 1,
                    structure=structure,
                    points=sum(reason.points for reason in reasons),
                    reasons=sorted(reasons, key=lambda reason: (not reason.is_need, -reason.points)),
                    actions=actions[structure.pk],
                    cost=cost,
                    cost_basis="none" if cost is None else "estimate" if self._is_estimate[place] else basis,
                    running_cost=_money(self._running[place]),
                    within_budget=None if self.funded is None else place < self.funded,
                )
            )
        return items

    def _facts(self, rows: Column, action: Column) -> Facts:
        return Facts(self._owned.table, rows, action, self._heavy_ids)

    def _points(self, facts: Facts) -> dict[str, Column]:
        return {
            name: np.rint(points * FACTORS[name].share(facts).astype(float)).astype(np.int64)
            for name, points in self._weights.items()
        }

    def _from_actions(self, ids: Column) -> tuple[Column, Column]:
        """For each structure: its most pressing unfinished action, and the cost of those that have one."""
        codes = (When(priority=value, then=code(Action.Priority, value)) for value in Action.Priority.values)
        by_structure = Action.objects.unfinished().order_by().values_list("structure")
        rows = np.array(
            [*by_structure.annotate(pressing=Min(Case(*codes)), cents=Sum("cost_cents"))], float
        ).reshape(-1, 3)
        rows = rows[np.isin(rows[:, 0].astype(np.int64), ids)]
        places = np.searchsorted(ids, rows[:, 0].astype(np.int64))
        pressing, cents = np.zeros(len(ids), np.int8), np.full(len(ids), np.nan)
        pressing[places], cents[places] = rows[:, 1], rows[:, 2]
        return pressing, cents


def _money(cents: float) -> Decimal:
    return Decimal(int(cents)).scaleb(-2)


def _wording(factor: str, structure: Structure, heavy: dict[int, list[list[float]]]) -> str:
    if factor == "heavy_road":
        return heavy_distress(heavy.get(structure.pk, []), structure.portfolio.units)
    if factor == "traffic":
        return f"{structure.traffic or 0:,} vehicles a day"
    if factor == "detour":
        return f"{units.show(structure.detour_km or 0, 'km', structure.portfolio.units, 0)} detour"
    suggested = factor == "fair" and structure.condition != Condition.FAIR
    return FACTORS[factor].label + (", suggested" if suggested else "")
