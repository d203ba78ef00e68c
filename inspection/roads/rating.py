"""From a drive's frames to its units, and from a road's drives to what the map and the worklist show."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from assets import lines
from inspection.roads.models import Frame, Road, RoadRun, Unit, kind_of
from ml.pavement import damage, units
from ml.pavement.units import LEVELS, UNIT_M

if TYPE_CHECKING:  # They bring in SciPy and PROJ, which most requests never need.
    from ml.pavement.alignment import Alignment

BATCH = 1000


@contextmanager
def changing(structure_id: int) -> Iterator[Road]:
    """Wraps every change to a road's drives: one at a time, with its results kept true."""
    with locked(structure_id) as road:
        yield road
        _summarise(road)


@contextmanager
def locked(structure_id: int) -> Iterator[Road]:
    with transaction.atomic():
        yield Road.objects.select_for_update().get_or_create(structure_id=structure_id)[0]


def alignment_of(road: Road) -> "Alignment | None":
    from ml.pavement.alignment import Alignment

    return Alignment(road.line, road.start_m) if road.line else None


def registered_line(road: Road) -> lines.Parts | None:
    from ml.pavement.alignment import Alignment

    return Alignment.joined(road.structure.line) if road.structure.line else None


def place_all(road: Road, changed: RoadRun | None = None) -> None:
    """Call inside `changing`. Places the `changed` drive, or all if there is none or the line has moved."""
    runs = RoadRun.objects.filter(structure=road.pk, archived_at=None, state="done")
    before = road.line
    _choose_line(road, runs)
    for run in runs.filter(pk=changed.pk) if changed and road.line == before else runs:
        _place(road, run)


def rate(road: Road, run: RoadRun, numbers: Collection[int] | None = None) -> None:
    """Call inside `changing`. Rewrites a drive's units, or only those with these numbers."""
    frames = Frame.objects.filter(run=run, file__archived_at=None).exclude(chainage_m=None)
    stale = Unit.objects.filter(run=run)
    if numbers:
        frames = frames.filter(chainage_m__range=((min(numbers) - 1) * UNIT_M, (max(numbers) + 2) * UNIT_M))
        stale = stale.filter(number__range=(min(numbers), max(numbers)))
    rows = frames.values_list("corrected", "found", *units.Sample._fields[:2], *units.Sample._fields[3:])
    samples = [units.Sample(row[2], row[3], kind_of(*row[:2]) or "", *row[4:]) for row in rows]
    alignment = alignment_of(road)
    ends = (alignment.start_m, alignment.end_m) if alignment else None
    found = units.units(samples, run.area, run.outcome["reach_m"], ends)
    made = [_unit(run, each, alignment) for each in found]
    stale.delete()
    Unit.objects.bulk_create(
        each for each in made if not numbers or min(numbers) <= each.number <= max(numbers)
    )


def _choose_line(road: Road, runs: QuerySet[RoadRun]) -> None:
    """The register's line, or else the way of its drives, in the order in which they were added."""
    from ml.pavement.alignment import Alignment
    from ml.pavement.planning import Plan

    road.line = registered_line(road)
    road.follows_drives = not road.line
    if not road.line:
        plans = runs.order_by("pk").values_list("plan", flat=True).iterator(1)
        road.line = Alignment.from_drives([way for plan in plans for way in Plan(**plan).ways()]) or None
    road.west, road.south, road.east, road.north = lines.bounds(road.line) if road.line else [None] * 4
    road.save()


def _place(road: Road, run: RoadRun) -> None:
    from ml.pavement.planning import Plan, off_the_road, without_road

    plan, area = Plan(**run.plan), run.area
    frames = Frame.objects.filter(run=run, file__archived_at=None)
    rows = sorted(
        (start_s + within_s, pk)
        for pk, start_s, within_s in frames.values_list("pk", "file__start_s", "file_time_s")
        if start_s is not None
    )
    times = np.array([time_s for time_s, _ in rows], float)
    places = plan.place(times, alignment_of(road))
    placed = zip(rows, *(each.tolist() for each in places), strict=True)
    while batch := {pk: (time_s, *place) for (time_s, pk), *place in islice(placed, BATCH)}:
        own = list(Frame.objects.filter(pk__in=batch))
        for frame in own:
            frame.time_s, chainage_m, is_increasing, (east, north) = batch[frame.pk]
            frame.chainage_m, frame.longitude, frame.latitude = (
                _known(chainage_m, 2),
                _known(east, 7),
                _known(north, 7),
            )
            frame.direction = "increasing" if is_increasing else "decreasing"
            frame.traced_m, frame.traced_m2 = (
                damage.traced(frame.cracks, area) if area and area.width_m else (0, 0)
            )
        # Far quicker than `bulk_update`.
        Frame.objects.bulk_create(
            own, update_conflicts=True, unique_fields=["pk"], update_fields=Frame.PLACED
        )
    known = places.chainages_m[np.isfinite(places.chainages_m)]
    roadless = without_road(frames.filter(problem="no_road").count(), len(rows))
    run.outcome |= {
        "reach_m": units.reach_m(known, run.spacing_m),
        "notes": plan.notes + off_the_road(plan, times, places) + roadless,
        "frames": len(rows),
        "unplaced": len(rows) - len(known),
    }
    run.save(update_fields=["outcome"])
    rate(road, run)


def _unit(run: RoadRun, length: units.Length, alignment: "Alignment | None") -> Unit:
    figures = length.as_json()
    return Unit(
        run=run,
        number=int(length.start_m // UNIT_M),
        **vars(length),
        parts=[part for ends in length.surveyed for part in alignment.between(*ends)] if alignment else [],
        level=figures["level"],
        cracked_share=figures["cracked_share"] if length.coverage >= units.MIN_SURVEYED else None,
        pci=figures["index"] and figures["index"]["pci"],
    )


def _summarise(road: Road) -> None:
    """Each lane and direction has its latest level in each unit, and the road has the worst of those."""
    rated = Unit.objects.filter(run__structure=road.pk, run__archived_at=None).exclude(level="not_rated")
    rows = rated.order_by("run__date", "run").values_list(
        "number", "run__lane", "direction", "level", "surveyed"
    )
    latest = {(number, lane, way): (level, surveyed) for number, lane, way, level, surveyed in rows}
    by_level: dict[str, list[list[float]]] = defaultdict(list)
    for level, surveyed in latest.values():
        by_level[level] += surveyed
    stretches = {level: units.joined(by_level[level]) for level in reversed(LEVELS) if by_level[level]}
    alignment = alignment_of(road)
    road.heavy = stretches.get("heavy", [])
    road.heavy_m, road.surveyed_m = (
        round(sum(end - start for start, end in each), 1)
        for each in (road.heavy, units.joined(ends for own in stretches.values() for ends in own))
    )
    road.drawn = {
        level: [part for ends in own for part in alignment.between(*ends)]
        for level, own in stretches.items()
        if alignment
    }
    road.save(update_fields=["heavy", "heavy_m", "surveyed_m", "drawn"])


def _known(value: float, digits: int) -> float | None:
    return None if math.isnan(value) else round(value, digits)
