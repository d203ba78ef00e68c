"""Server time and size of each page and list, at the scale of the US inventory, with synthetic rows.

python -m benchmarks.pages    (on SQLite, or on the empty database that DATABASE_URL names)
"""

import os
import resource
import time
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.running import report
from ml import synthetic
from ml.photo import to_jpeg
from soffit.cli.serve import start_django

STRUCTURES, LINES, ACTIONS = 620_000, 20_000, 5000
PHOTOS, FINDINGS_EACH = 500, 10
REQUESTS = 40
STREETS = ("Mill", "Oak", "Cedar", "Ridge", "Lake", "Church", "Valley", "County", "Forest", "Spring")
FILTERS = ("condition=poor", "kind=culvert", "due=overdue", "defect=crack", "condition=fair&scour=critical")
SORTS = ("condition", "-due", "name", "traffic", "reference")


def requests(rng: Generator) -> dict[str, Callable[[], str]]:
    """Each gives another address every time, so that no answer can be remembered."""

    def view(zooms: tuple[int, int]) -> str:
        zoom, (y, x) = rng.integers(*zooms), rng.uniform((33, -105), (41, -87))
        across, down = np.array([1100, 560]) * 360 / 256 / 2**zoom
        return f"zoom={zoom}&bbox={x - across},{y - down},{x + across},{y + down}"

    def search() -> str:
        return f"q={rng.choice(STREETS)[: rng.integers(2, 6)]}+{rng.integers(9999)}"

    return {
        "home page": lambda: "/",
        "map, whole country": lambda: f"/map/markers.json?{view((2, 6))}",
        "map, zoomed in": lambda: f"/map/markers.json?{view((6, 15))}",
        "map, filtered": lambda: f"/map/markers.json?{view((3, 9))}&{rng.choice(FILTERS)}",
        "map, photos": lambda: f"/map/photos.json?bbox={-96.01 - rng.random() / 99},36.99,-95.99,37.01",
        "list, filtered and sorted": lambda: (
            f"/map/rows/?{view((3, 9))}&{rng.choice(FILTERS)}&sort={rng.choice(SORTS)}"
        ),
        "list, any page": lambda: f"/map/rows/?sort={rng.choice(SORTS)}&page={rng.integers(1, 12_000)}",
        "search": lambda: f"/?{search()}",
        "dashboard": lambda: f"/dashboard/?{rng.choice(['', *FILTERS])}",
        "worklist": lambda: f"/worklist/?{rng.choice(['', *FILTERS])}&page={rng.integers(1, 9)}",
        "actions": lambda: f"/actions/?page={rng.integers(1, 50)}",
        "portfolio": lambda: "/portfolios/1/",
        "structure": lambda: "/structures/1/",
        "survey": lambda: f"/surveys/1/?page={rng.integers(1, 99)}",
        "photo": lambda: f"/photos/{rng.integers(1, PHOTOS)}/",
        "api/structures": lambda: f"/api/v1/structures/?page={rng.integers(1, 6000)}",
        "api/structures, by reference": lambda: (
            f"/api/v1/structures/?reference={rng.integers(STRUCTURES):015}"
        ),
        "api/ratings, of a structure": lambda: f"/api/v1/ratings/?structure={rng.integers(1, STRUCTURES)}",
        **{
            f"api/{name}": f"/api/v1/{name}/".format
            for name in ("worklist", "actions", "surveys", "photos", "findings", "defects")
        },
    }


def fill_register(rng: Generator, portfolio: Any) -> None:
    """In about the inventory's own mix, with a dated rating for each structure."""
    from assets.models import Condition, Rating, Structure
    from inspection.models import Action, Priorities

    for first in range(0, STRUCTURES, 20_000):
        batch = []
        for number, draws in enumerate(rng.random((20_000, 8)).tolist(), first):
            y, x, rating, risk, traffic, day, street, kind = draws
            lowest = 4 if rating < 0.07 else 6 if rating < 0.56 else 7
            structure = Structure(
                portfolio=portfolio,
                reference=f"{number * 7919 % STRUCTURES:015}",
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
            if number >= STRUCTURES - LINES:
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
        for pk in rng.integers(1, STRUCTURES, ACTIONS).tolist()
    )
    Priorities.objects.create(portfolio=portfolio, budget=Decimal(10**8), estimate_per_m2=2000)


def fill_survey(rng: Generator, user: Any) -> None:
    """One photo is really analysed; the other rows are copies of its rows."""
    from django.core.files.base import ContentFile

    from inspection.models import Finding, Photo, Survey
    from inspection.summary import changing
    from inspection.tasks import analyse_photo
    from inspection.uploads import add_photo

    covered = synthetic.coverage((1200, 1600), synthetic.crack_path(rng, (200, 100), (900, 1000)), 3)
    jpeg = to_jpeg(synthetic.darken(synthetic.concrete(rng, 1200, 1600), covered))
    first, _ = add_photo(Survey.objects.create(structure_id=1), ContentFile(jpeg, "0.jpg"), user)
    analyse_photo(first.analysis_id)
    photo, finding = Photo.objects.get(), Finding.objects.get()
    analysis = photo.analysis
    assert analysis is not None
    with changing(1):
        for number in range(1, PHOTOS):
            analysis.pk = None
            analysis.save()
            photo.pk, photo.name, photo.sha256, photo.analysis = None, f"{number}.jpg", str(number), analysis
            photo.latitude, photo.longitude = rng.normal((37, -96), 0.002)
            photo.save()
            finding.pk, finding.photo = None, photo
            Finding.objects.bulk_create([finding] * FINDINGS_EACH)


def fill() -> None:
    from assets.access import Role
    from assets.models import Membership, Portfolio
    from soffit.accounts.models import User

    rng = np.random.default_rng(0)
    user, portfolio = User.objects.create_user("member"), Portfolio.objects.create(name="Synthetic")
    Membership.objects.create(user=user, portfolio=portfolio, role=Role.ENGINEER)
    fill_register(rng, portfolio)
    fill_survey(rng, user)


def measure() -> None:
    from django.test import Client

    from assets.models import Structure
    from soffit.accounts.models import User
    from soffit.server import prepare

    started = time.perf_counter()
    prepare()
    report("reading the register at start-up", seconds=time.perf_counter() - started)
    client, rng = Client(headers={"Host": "localhost"}), np.random.default_rng(1)
    client.force_login(User.objects.get())
    for name, address in requests(rng).items():
        seconds, sizes = [], []
        for number in range(REQUESTS):
            if number % 5 == 4:  # Somebody else is at work too.
                Structure.objects.filter(pk=int(rng.integers(2, STRUCTURES))).change(traffic=number)
            started = time.perf_counter()
            response = client.get(address())
            seconds.append(time.perf_counter() - started)
            assert response.status_code == 200, name
            sizes.append(len(response.content))
        median, slow = (1000 * np.percentile(seconds, [50, 95])).round().astype(int).tolist()
        report(name, median_ms=median, p95_ms=slow, most_kb_uncompressed=round(max(sizes) / 1000))
    report("memory", peak_mb=round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6))


def main() -> None:
    with TemporaryDirectory() as folder:
        os.environ["SOFFIT_DATA"] = folder
        start_django(migrate=True)
        fill()
        measure()


if __name__ == "__main__":
    main()
