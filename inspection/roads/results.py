"""A drive's units and kilometres as everyone is shown them, each with its change since the drive before."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from django.db.models import F, Q

from inspection.roads.models import RoadRun, Unit
from ml.pavement.units import KILOMETRE_M, Length, rolled_up, total

Row = dict[str, Any]


@dataclass
class Results:
    run: RoadRun

    @cached_property
    def stored(self) -> list[Unit]:
        """None while it is being read, since its settings have then moved on from them."""
        return list(Unit.objects.filter(run=self.run)) if self.run.is_read else []

    @cached_property
    def units(self) -> list[Row]:
        earlier = self._earlier()
        return [
            self._row(unit.length, _change(unit, earlier.get((unit.direction, unit.number))))
            for unit in self.stored
        ]

    @cached_property
    def kilometres(self) -> list[Row]:
        """A kilometre's change is the mean over those of its units that both drives saw."""
        changes = defaultdict(list)
        for row in self.units:
            if row["change"]:
                changes[row["direction"], row["start_m"] // KILOMETRE_M].append(row["change"])
        return [
            self._row(each, _mean(changes[each.direction, each.start_m // KILOMETRE_M]))
            for each in rolled_up(unit.length for unit in self.stored)
        ]

    @cached_property
    def heavy(self) -> list[Row]:
        """Neighbouring heavy units as one stretch."""
        groups: list[list[Unit]] = []
        for unit in (each for each in self.stored if each.level == "heavy"):
            if groups and (groups[-1][-1].direction, groups[-1][-1].number + 1) == (
                unit.direction,
                unit.number,
            ):
                groups[-1].append(unit)
            else:
                groups.append([unit])
        return [
            self._row(total([unit.length for unit in group]), None) | {"level": "heavy"} for group in groups
        ]

    @cached_property
    def totals(self) -> Row | None:
        """Lengths count each direction."""
        if not self.stored:
            return None
        lengths = [unit.length for unit in self.stored]
        whole = total(lengths).as_json()
        surveyed_m = sum(each.surveyed_m for each in lengths)
        return whole | {
            "surveyed_m": round(surveyed_m, 1),
            "missed_m": max(0, round(sum(each.end_m - each.start_m for each in lengths) - surveyed_m, 1)),
            "heavy_m": round(sum(row["surveyed_m"] for row in self.heavy), 1),
            "checked": sum(each.sums.get("checked", 0) for each in lengths),
        }

    def _row(self, length: Length, change: Row | None) -> Row:
        return {"lane": self.run.lane, **length.as_json(), "change": change}

    def _earlier(self) -> dict[tuple[str, int], Row]:
        """For each unit, the latest drive before this one that saw most of it in the same lane."""
        run = self.run
        before = Q(run__date__lt=run.date) | Q(run__date=run.date, run__lt=run.pk)
        same = Unit.objects.filter(
            before, run__structure=run.structure_id, run__lane=run.lane, run__archived_at=None
        )
        rows = same.exclude(cracked_share=None).order_by("run__date", "run")
        return {
            (row["direction"], row["number"]): dict(row)
            for row in rows.values("direction", "number", "cracked_share", "pci", "run", since=F("run__date"))
        }


def _change(unit: Unit, before: Row | None) -> Row | None:
    if before is None or unit.cracked_share is None:
        return None
    return {
        "run": before["run"],
        "since": before["since"],
        "cracked_share": round(unit.cracked_share - before["cracked_share"], 3),
        "pci": None if unit.pci is None or before["pci"] is None else round(unit.pci - before["pci"], 1),
    }


def _mean(changes: list[Row]) -> Row | None:
    if not changes:
        return None
    indexes = [each["pci"] for each in changes if each["pci"] is not None]
    return max(changes, key=lambda each: each["since"]) | {
        "cracked_share": round(fmean(each["cracked_share"] for each in changes), 3),
        "pci": round(fmean(indexes), 1) if indexes else None,
    }
