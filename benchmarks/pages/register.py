"""A synthetic register of structures, with ratings and actions."""

from datetime import date, timedelta
from decimal import Decimal

import numpy as np
from numpy.random import Generator

from assets.models import Condition, Portfolio, Rating, Structure
from inspection.models import Action, Priorities

BATCH, ONE_LINE_IN, ONE_ACTION_IN = 6200, 31, 124
STREETS = ("Mill", "Oak", "Cedar", "Ridge", "Lake", "Church", "Valley", "County", "Forest", "Spring")


def fill_register(rng: Generator, portfolio: Portfolio, count: int) -> None:
    """In about the inventory's own mix, with a dated rating for each structure."""
    for first in range(0, count, BATCH):
        batch = []
        for number, draws in enumerate(rng.random((BATCH, 8)).tolist(), first):
            y, x, rating, risk, traffic, day, street, kind = draws
            lowest = 4 if rating < 0.07 else 6 if rating < 0.56 else 7
            structure = Structure(
                portfolio=portfolio,
                reference=f"{number * 7919 % count:015}",
                name=f"{STREETS[int(10 * street)]} Road {int(9999 * day)} over {STREETS[number % 10]} Creek",
                kind="culvert" if kind < 0.23 else "bridge",
                latitude=25 + 24 * y if number else 37,
                longitude=-125 + 58 * x if number else -96,
                condition=Condition.of(lowest),
                lowest_rating=lowest,
                scour="critical" if risk < 0.04 else "stable",
                posting="restricted" if risk > 0.89 else "open",
                traffic=int(10 ** (1 + 4 * traffic)),
                detour_km=40 * kind,
                area_m2=900 * street,
                inspected_on=date.today() - timedelta(days=int(800 * day)),
            )
            if number >= count - count // ONE_LINE_IN:
                walk = rng.normal(0.001, 0.002, (40, 2)).cumsum(axis=0) + np.array(
                    [structure.longitude, structure.latitude]
                )
                structure.set_line([walk.round(6).tolist()])
            batch.append(structure)
        Rating.objects.bulk_create(
            Rating(structure=each, date=each.inspected_on, condition=each.condition, deck=each.lowest_rating)
            for each in Structure.objects.bulk_create(batch)
        )
    Action.objects.bulk_create(
        Action(
            structure_id=pk, title="Seal cracks", quantity=Decimal(12), rate=Decimal(85), cost_cents=102_000
        )
        for pk in rng.integers(1, count, count // ONE_ACTION_IN).tolist()
    )
    Priorities.objects.create(portfolio=portfolio, budget=Decimal(10**8), estimate_per_m2=2000)
