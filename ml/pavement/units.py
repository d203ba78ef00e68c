"""Frames added up into units of 100 m along the road, and those into kilometres."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ml.arrays import Points, Values
from ml.pavement import damage
from ml.pavement.area import RoadArea
from ml.pavement.kinds import CRACKED, EXTRAS, KINDS, NETWORKED

UNIT_M, KILOMETRE_M = 100, 1000
MAX_REACH_M = 25
BRIDGED = 2.5  # Of the usual step between frames: one that was dropped is no gap, but two are.
MIN_SURVEYED = 0.5
SLIVER_M = 0.5
LEVELS = {"heavy": "Heavy", "moderate": "Moderate", "light": "Light", "not_rated": "Not surveyed"}
# A level is reached by the share of frames that are cracked, by the share with a network, or by the index.
LIMITS = {"heavy": (0.6, 0.3, 70), "moderate": (0.25, 0.1, 80)}


class Sample(NamedTuple):
    """A frame that has a chainage."""

    chainage_m: float
    direction: str  # increasing or decreasing
    kind: str  # Empty if it could not be typed: it is then part of a gap.
    traced_m: float = 0
    traced_m2: float = 0
    severity: str = ""
    pothole_m2: float = 0
    patch_m2: float = 0
    rutting: bool = False
    is_checked: bool = False

    @property
    def is_seen(self) -> bool:
        """A frame that could not be typed still counts once an inspector has marked something in it."""
        return bool(self.kind or self.pothole_m2 or self.patch_m2 or self.rutting)


@dataclass
class Length:
    """A unit or a kilometre, in one direction. `sums` add up from the one to the other."""

    direction: str
    start_m: float
    end_m: float
    surveyed: list[list[float]] = field(default_factory=list)  # From and to.
    sums: dict[str, float] = field(default_factory=dict)

    @property
    def surveyed_m(self) -> float:
        return sum(end - start for start, end in self.surveyed)

    @property
    def coverage(self) -> float:
        return self.surveyed_m / (self.end_m - self.start_m)

    @property
    def frames(self) -> int:
        return int(self.sums.get("frames", 0))

    def share(self, *kinds: str) -> float | None:
        return sum(self.sums.get(kind, 0) for kind in kinds) / self.frames if self.frames else None

    @property
    def damaged_percent(self) -> float | None:
        seen_m2 = self.sums.get("seen_m2")
        return min(100, 100 * self.sums["weighted_m2"] / seen_m2) if seen_m2 else None

    @property
    def level(self) -> str:
        """With under half of it seen, what was seen must reach a level even if all the rest is sound."""
        part = 1 if self.coverage >= MIN_SURVEYED else self.coverage
        cracked, networked = (part * (self.share(*kinds) or 0) for kinds in (CRACKED, NETWORKED))
        index = damage.index(part * (self.damaged_percent or 0))
        if self.sums.get("pothole", 0) * UNIT_M >= self.end_m - self.start_m:
            return "heavy"
        for level, (most_cracked, most_networked, least_index) in LIMITS.items():
            if cracked >= most_cracked or networked >= most_networked or index < least_index:
                return level
        if self.sums.get("rutting") or self.sums.get("pothole"):
            return "moderate"
        return "light" if part == 1 else "not_rated"

    def as_json(self) -> dict[str, Any]:
        percent, sums = self.damaged_percent, self.sums
        is_checked = 0 < self.frames == sums.get("checked")
        index = None
        if percent is not None and self.coverage >= MIN_SURVEYED:
            index = {
                "standard": damage.STANDARD,
                "pci": round(damage.index(percent), 1),
                "dr_percent": round(percent, 3),
            }
        return {
            "direction": self.direction,
            "start_m": round(self.start_m, 1),
            "end_m": round(self.end_m, 1),
            "surveyed_m": round(self.surveyed_m, 1),
            "surveyed": self.surveyed,
            "level": self.level,
            "scope": "all_distress" if is_checked else "cracking_only",
            "frames": self.frames,
            "shares": {kind: _rounded(self.share(kind), 3) for kind in KINDS},
            "cracked_share": _rounded(self.share(*CRACKED), 3),
            "marked": {name: int(sums.get(name, 0)) or (0 if is_checked else None) for name in EXTRAS},
            "crack_length_m": _rounded(sums.get("length_m"), 1),
            "cracked_area_m2": _rounded(sums.get("area_m2"), 1),
            "untraced_frames": None if percent is None else int(sums["untraced"]),
            "index": index,
        }


def reach_m(chainages: Iterable[float], spacing_m: float) -> float:
    """How much road a frame stands for. Pictures may be further apart than was asked for."""
    steps = np.abs(np.diff(list(chainages)))
    return float(np.clip(np.median(steps), spacing_m, MAX_REACH_M)) if len(steps) else spacing_m


def units(
    samples: Iterable[Sample], area: RoadArea | None, reach: float, ends: tuple[float, float] | None
) -> list[Length]:
    """Every unit from the first frame to the last, in each direction. `ends` are those of the road."""
    by_direction = defaultdict(list)
    for sample in sorted(samples):
        by_direction[sample.direction].append(sample)
    found = []
    for direction, own in sorted(by_direction.items(), reverse=True):
        least, most = ends or (max(0, own[0].chainage_m - reach / 2), own[-1].chainage_m + reach / 2)
        inside: dict[float, list[Sample]] = defaultdict(list)
        for sample in own:
            at_m = sample.chainage_m - 0.001 * (direction == "decreasing")  # On a boundary, it looks ahead.
            inside[min(max(at_m, least), most - SLIVER_M) // UNIT_M].append(sample)
        surveyed = _surveyed(np.array([sample.chainage_m for sample in own if sample.is_seen]), reach)
        for number in range(int(min(inside)), int(max(inside)) + 1):
            unit = Length(direction, max(least, number * UNIT_M), min(most, (number + 1) * UNIT_M))
            if unit.end_m <= unit.start_m:
                continue
            if any(sample.is_seen for sample in inside[number]):
                parts = surveyed.clip(unit.start_m, unit.end_m)
                unit.surveyed = parts[parts[:, 1] > parts[:, 0]].round(1).tolist()
                unit.sums = _sums([each for each in inside[number] if each.is_seen], area, unit.surveyed_m)
            found.append(unit)
    return found


def rolled_up(lengths: Iterable[Length], size_m: float = KILOMETRE_M) -> list[Length]:
    groups = defaultdict(list)
    for unit in lengths:
        groups[unit.direction, unit.start_m // size_m].append(unit)
    return [total(group) for group in groups.values()]


def total(lengths: Sequence[Length]) -> Length:
    sums: Counter[str] = Counter()
    for unit in lengths:
        sums.update(unit.sums)
    start_m, end_m = min(unit.start_m for unit in lengths), max(unit.end_m for unit in lengths)
    return Length(
        lengths[0].direction, start_m, end_m, joined(p for u in lengths for p in u.surveyed), dict(sums)
    )


def joined(stretches: Iterable[Sequence[float]]) -> list[list[float]]:
    """From and to, with those that touch or overlap as one."""
    found: list[list[float]] = []
    for start, end in sorted(map(tuple, stretches)):
        if found and start <= found[-1][1] + SLIVER_M:
            found[-1][1] = max(found[-1][1], end)
        else:
            found.append([start, end])
    return found


def _surveyed(chainages: Values, reach: float) -> Points:
    if not len(chainages):
        return np.zeros((0, 2))
    gaps = np.flatnonzero(np.diff(chainages) > BRIDGED * reach)
    return np.column_stack(
        [chainages[np.r_[0, gaps + 1]] - reach / 2, chainages[np.r_[gaps, -1]] + reach / 2]
    )


def _sums(samples: list[Sample], area: RoadArea | None, surveyed_m: float) -> dict[str, float]:
    typed = [sample for sample in samples if sample.kind]
    sums: dict[str, float] = dict(Counter(sample.kind for sample in typed))
    sums |= {
        "frames": len(typed),
        "checked": sum(sample.is_checked for sample in typed),
        "pothole": sum(sample.pothole_m2 > 0 for sample in samples),
        "patch": sum(sample.patch_m2 > 0 for sample in samples),
        "rutting": sum(sample.rutting for sample in samples),
    }
    if not (area and area.width_m and area.length_m):
        return sums
    # Frames overlap or leave gaps, so what they show is scaled to the length that they stand for.
    each_m = surveyed_m / len(samples)
    sizes = (
        np.array([damage.sized(s.kind, s.traced_m, s.traced_m2, area) for s in samples])
        * each_m
        / area.length_m
    )
    cracking_m2 = sizes @ (damage.LINE_WIDTH_M, 1) @ [damage.weight(s.kind, s.severity) for s in samples]
    marked_m2 = math.fsum(
        sample.pothole_m2 * (1 if sample.pothole_m2 >= damage.HEAVY_POTHOLE_M2 else 0.8)
        + sample.patch_m2 * damage.PATCH_WEIGHT
        + sample.rutting * each_m * damage.RUT_WIDTH_M * (0.6 if sample.severity == "light" else 1)
        for sample in samples
    )
    return sums | {
        "length_m": float(sizes[:, 0].sum()),
        "area_m2": float(sizes[:, 1].sum()),
        "untraced": sum(sample.kind in CRACKED and not sample.traced_m for sample in samples),
        "weighted_m2": float(cracking_m2) + marked_m2,
        "seen_m2": surveyed_m * area.width_m,
    }


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)
