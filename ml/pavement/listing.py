"""A drive's frames and units as the JSON that `soffit pavement` prints."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from ml.pavement import damage, units
from ml.pavement.alignment import Alignment
from ml.pavement.area import RoadArea
from ml.pavement.planning import Plan, off_the_road, without_road
from ml.pavement.reading import Seen


class Listed(NamedTuple):
    """A frame without its pixels."""

    source: str
    start_s: float
    time_s: float
    found: dict[str, Any]

    @classmethod
    def of(cls, source: str, start_s: float, seen: Seen) -> Self:
        found = {"kind": seen.kind, "confidence": seen.confidence, "problem": seen.problem or None}
        return cls(source, start_s, seen.time_s, found | {"cracks": seen.cracks})


def results(
    listed: list[Listed],
    plan: Plan,
    road: Alignment | None,
    origin_m: float,
    area: RoadArea | None,
    spacing_m: float,
) -> dict[str, Any]:
    times = np.array([each.start_s + each.time_s for each in listed], float)
    places, frames, samples = plan.place(times, road), [], []
    for each, time_s, chainage_m, is_increasing, (east, north) in zip(listed, times, *places, strict=True):
        at_m, direction = _known(origin_m + chainage_m, 1), "increasing" if is_increasing else "decreasing"
        place = {"chainage_m": at_m, "latitude": _known(north, 7), "longitude": _known(east, 7)}
        frames.append(
            {"source": each.source, "time_s": _known(time_s, 3) if plan.is_timed else None}
            | place
            | each.found
        )
        if at_m is not None:
            sizes = damage.traced(each.found["cracks"], area) if area and area.width_m else ()
            samples.append(units.Sample(at_m, direction, each.found["kind"] or "", *sizes))
    reach = units.reach_m((sample.chainage_m for sample in samples), spacing_m)
    found = units.units(samples, area, reach, (road.start_m, road.end_m) if road else None)
    notes = plan.notes + (off_the_road(plan, times, places) if road else [])
    notes += without_road(sum(frame["problem"] == "no_road" for frame in frames), len(frames))
    track = None
    if journey := plan.journey:
        track = {"points": len(journey.times), "length_m": round(journey.length_m, 1)}
        track |= {"duration_s": round(journey.duration_s, 3), "offset_s": round(plan.offset_s, 3)}
    return {
        "frames": frames,
        "units": [unit.as_json() for unit in found],
        "kilometres": [each.as_json() for each in units.rolled_up(found)],
        "scope": "cracking_only",
        "positions_from": plan.basis,
        "track": track,
        "notes": notes,
        "problems": plan.problems,
    }


def _known(value: float, digits: int) -> float | None:
    return None if math.isnan(value) else round(float(value), digits)
