"""Fifty people browse and review while one more uploads, and the worker analyses what arrives.

python -m benchmarks.load DATA laptop|agency [--seconds 60]

The site, its worker and services, and these visitors all share this machine's cores.
"""

import argparse
import asyncio
import os
import time
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.installation import Installation, agency, installation
from benchmarks.running import report
from benchmarks.visitors import Timings, Visitor
from soffit.cli.serve import start_django

ARRIVING_S = 10  # People arrive over this time. Their requests are counted too.
UPLINK_MEGABITS_PER_S = 20
PHOTOS_TO_REVIEW = 6


def stock(site: Installation, photos: list[Path], users: int) -> tuple[dict[int, int], list[dict[str, str]]]:
    """A survey for each reviewer and an empty one, by structure, and everyone's cookies."""
    site.upload(photos)
    os.environ.update(site.environment)
    start_django()
    from django.db.models import Count

    from benchmarks import office
    from inspection.models import Matching, Photo, State, Survey

    office.fill_register()
    site.wait()
    while Matching.objects.filter(state__in=[State.QUEUED, State.RUNNING]).exists():
        time.sleep(0.2)
    busiest = list(Photo.objects.annotate(found=Count("findings")).order_by("-found")[:PHOTOS_TO_REVIEW])
    surveys = {structure: office.copy_survey(structure, busiest) for structure in range(3, 3 + users // 2)}
    surveys[2] = Survey.objects.create(structure_id=2).pk
    return surveys, [office.sign_in(f"engineer-{number}") for number in range(users + 1)]


async def crowd(visitors: list[Visitor], surveys: dict[int, int], photos: list[Path], seconds: float) -> None:
    async def arrive(visitor: Visitor, doing: Coroutine[Any, Any, None]) -> None:
        await visitor.think((0, ARRIVING_S))
        await asyncio.gather(doing, visitor.watch_alerts())

    uploader, *others = visitors
    parts = [uploader.upload(surveys.pop(2), photos, UPLINK_MEGABITS_PER_S)]
    for survey in surveys.values():
        parts.append(arrive(reviewer := others.pop(), reviewer.review(survey)))
    parts += [arrive(each, each.browse(surveys)) for each in others]
    done, running = await asyncio.wait(
        map(asyncio.create_task, parts), timeout=seconds, return_when=asyncio.FIRST_EXCEPTION
    )
    for task in done:
        task.result()
    for task in running:
        task.cancel()
    await asyncio.wait(running)


def cpu_seconds(site: Installation) -> float:
    return sum(sum(psutil.Process(web.child.pid).cpu_times()[:2]) for web in site.webs)


def percentiles(seconds: list[float]) -> dict[str, int]:
    values = (1000 * np.percentile(seconds, [50, 95, 100])).round().astype(int).tolist()
    return dict(zip(("requests", "median_ms", "p95_ms", "slowest_ms"), [len(seconds), *values], strict=True))


def main(data: Path, size: str, seconds: float, users: int, webs: int, pace: float) -> None:
    photos = sorted((data / "photos" / "images").iterdir())
    with installation() if size == "laptop" else agency(webs=webs) as site:
        surveys, sessions = stock(site, photos, users)
        timings, uploading = Timings(), surveys[2]
        visitors = [
            Visitor(site.urls[n % len(site.urls)], each, timings, n, pace) for n, each in enumerate(sessions)
        ]
        for url in site.urls:  # As on any day but its first, the server has read the register.
            site.client(url).get("worklist/").raise_for_status()
        before, logged = cpu_seconds(site), len(site.log)
        asyncio.run(crowd(visitors, surveys, photos, ARRIVING_S + seconds))
        web_cores = (cpu_seconds(site) - before) / (ARRIVING_S + seconds)
        progress = site.api.get(f"surveys/{uploading}/").json()["progress"]
        errors = timings.errors + [line for line in site.log[logged:].splitlines() if " ERROR " in line]
        memory_mb = round(max(psutil.Process(web.child.pid).memory_info().rss for web in site.webs) / 1e6)
    for kind, taken in sorted(timings.seconds.items()):
        report(kind, **percentiles(taken))
    everything = [each for taken in timings.seconds.values() for each in taken]
    report(f"{users} users, {size}", **percentiles(everything), errors=len(errors) + progress["failed"])
    report(
        "uploaded meanwhile", photos=len(timings.seconds.get("upload", [])), still_waiting=progress["waiting"]
    )
    report(
        "sizing: web", cores_busy=web_cores, of_cores=len(os.sched_getaffinity(0)), memory_mb_each=memory_mb
    )
    print(*errors[:20], sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("size", choices=["laptop", "agency"])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--users", type=int, default=50)
    parser.add_argument("--webs", type=int, default=2, help="Web processes, at the agency's size.")
    parser.add_argument("--pace", type=float, default=1, help="2 halves every pause.")
    main(**vars(parser.parse_args()))
