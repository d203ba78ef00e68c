"""Building one installation, unless it is there already, and timing it."""

import resource
import time
import tracemalloc
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from django.db import connection
from django.test import Client

from assets.access import Role
from assets.models import Membership, Portfolio, Structure
from benchmarks.pages import addresses
from benchmarks.pages.register import fill_register
from benchmarks.pages.sizes import FOLLOWED, SURVEYED, Size
from benchmarks.pages.surveys import fill_others, fill_surveys, finish_work
from benchmarks.pages.writes import Steps, Writes
from soffit.accounts.models import User
from soffit.server import prepare

MOST_REQUESTS, FEWEST_REQUESTS, SECONDS_EACH = 24, 6, 0.7
ELSEWHERE = 5000  # No structure from this id on has a survey.


def build(size: Size) -> None:
    rng = np.random.default_rng(0)
    user, portfolio = User.objects.create_user("member"), Portfolio.objects.create(name="Synthetic")
    fill_register(rng, portfolio, size.structures)
    fill_surveys(rng, user, size)
    fill_others(rng, user, size)
    if connection.vendor == "postgresql":  # As it would soon do by itself.
        connection.cursor().execute("VACUUM ANALYZE")
    Membership.objects.create(user=user, portfolio=portfolio, role=Role.ENGINEER)


def measure(size: Size, only: str) -> dict[str, dict[str, Any]]:
    if not Membership.objects.exists():
        build(size)
    started = time.perf_counter()
    prepare()
    figures = {"reading the register at start-up": {"median_ms": 1000 * (time.perf_counter() - started)}}
    client, rng, user = Client(headers={"Host": "localhost"}), np.random.default_rng(1), User.objects.get()
    client.force_login(user)

    def reading(address: Callable[[], str]) -> Steps:
        for number in count():
            if number % 5 == 4:  # Somebody else is at work too.
                elsewhere = int(rng.integers(ELSEWHERE, size.structures))
                Structure.objects.filter(pk=elsewhere).change(traffic=number)
            yield partial(client.get, address())

    pages = (
        addresses.of_register(rng, size) | addresses.of_large_survey(rng, size) | addresses.of_history(rng)
    )
    everything = {name: reading(address) for name, address in pages.items()} | Writes(client, rng, user).all()
    for name in (name for name in everything if only in name):
        with closing(everything[name]):
            figures[name] = _timed(everything[name])
    for structure_id in (SURVEYED, FOLLOWED):
        finish_work(structure_id)
    return figures | {"process": {"peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6}}


def _timed(steps: Steps) -> dict[str, Any]:
    """The first is apart, since it also compiles templates. The last is traced for its memory, not timed."""
    times_ms: list[float] = []
    peak_mb = None
    for step in steps:
        is_last = len(times_ms) > MOST_REQUESTS or (
            len(times_ms) > FEWEST_REQUESTS and sum(times_ms) > 1000 * SECONDS_EACH
        )
        if is_last:
            tracemalloc.start()
        started = time.perf_counter()
        answer = step()
        assert answer is None or answer.status_code < 300, (answer.request["PATH_INFO"], answer.content[:300])
        if is_last:
            peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            break
        times_ms.append(1000 * (time.perf_counter() - started))
    median, slow = np.percentile(times_ms[1:] or times_ms, [50, 95]).tolist()
    return {"median_ms": median, "p95_ms": slow, "first_ms": times_ms[0], "peak_mb": peak_mb}
