"""One defect through the years: its sightings, its sizes, and where they are heading.

Sizes in different photos are never set against each other. A series starts from one measurement, and moves
by the changes that were measured between aligned photos.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from inspection.models import Change, Defect, Finding, Survey
from inspection.models.findings import GEOMETRY
from inspection.rating import geometry
from inspection.rating.rules import rules_of

VIEWPOINT_ERROR = 0.25  # Of a length or an area that one photo gives.
GAUGE_ERROR_MM = 0.05
MIN_SIGHTINGS, MIN_DAYS = 3, 90
DAYS_IN_YEAR, MAX_YEARS = 365.25, 50


@dataclass(frozen=True)
class Visit:
    survey: Survey
    findings: list[Finding]
    change: Change | None

    @property
    def size(self) -> float | None:
        """A length in mm or an area in mm2, with what two photos both show counted once."""
        sizes = (
            (each.length_mm if each.kind == "crack" else each.area_mm2, each.repeated)
            for each in self.findings
        )
        return sum(size * (1 - repeated) for size, repeated in sizes if size) or None

    @property
    def widest(self) -> Finding | None:
        return max((each for each in self.findings if each.max_width_mm), key=_width_of, default=None)

    @property
    def gauge_mm(self) -> float | None:
        return max(filter(None, (each.gauge_mm for each in self.findings)), default=None)


def _width_of(finding: Finding) -> float:
    return finding.max_width_mm or 0


@dataclass(frozen=True)
class Point:
    day: date
    value: float
    error: float  # Of the value itself.
    step_error: float  # Against its neighbours, which is less where photos were compared.


@dataclass(frozen=True)
class Rate:
    per_year: float
    error: float
    last: Point

    @classmethod
    def of(cls, points: list[Point]) -> "Rate | None":
        days = np.array([each.day.toordinal() for each in points], np.float64)
        if len(set(days)) < MIN_SIGHTINGS or np.ptp(days) < MIN_DAYS:
            return None
        years, values = (days - days.mean()) / DAYS_IN_YEAR, np.array([each.value for each in points])
        weights = years / (years @ years)
        slope = float(weights @ values)
        misfit = np.abs(values - values.mean() - slope * years)
        errors = np.maximum([each.step_error for each in points], 2 * misfit)
        return cls(slope, float(np.linalg.norm(weights * errors)), points[-1])

    @property
    def is_growth(self) -> bool:
        return self.per_year > self.error

    def reaches(self, limit: float) -> tuple[date | None, date | None]:
        """The earliest and the latest day, with None for one beyond any sensible horizon."""
        ends = (
            max(0, limit - self.last.value - side * self.last.error) / (self.per_year + side * self.error)
            for side in (1, -1)
        )
        soon, late = (self.last.day + timedelta(DAYS_IN_YEAR * y) if y <= MAX_YEARS else None for y in ends)
        return soon, late


@dataclass(frozen=True)
class Forecast:
    state: int
    earliest: date | None
    latest: date | None


class History:
    def __init__(self, defect: Defect) -> None:
        self.defect = defect
        sightings = Finding.objects.standing().of_defect(defect).defer(*GEOMETRY)
        related = (
            "defect",
            "photo__survey",
            "photo__calibration",
            "photo__element",
            "rated__override__made_by",
        )
        by_survey = defaultdict(list)
        for finding in sightings.select_related(*related).widest_first():
            by_survey[finding.photo.survey].append(finding)
        rows = Change.objects.live().filter(Defect.family(defect))
        # Of the changes of cracks that have since joined, its own comes last.
        ordered = sorted(
            rows.select_related("defect", "survey", "since", "ruling__made_by"), key=self._is_own
        )
        changes = {change.survey: change for change in ordered}
        surveys = sorted({*by_survey, *changes}, key=lambda survey: (survey.date, survey.pk))
        self.visits = [Visit(survey, by_survey[survey], changes.get(survey)) for survey in surveys]

    def _is_own(self, change: Change) -> bool:
        return change.defect_id == self.defect.pk

    @property
    def last_finding(self) -> Finding | None:
        return next((visit.findings[0] for visit in reversed(self.visits) if visit.findings), None)

    @cached_property
    def sizes(self) -> list[Point]:
        return self._series(
            "size", {v.survey.pk: (v.size, VIEWPOINT_ERROR * v.size) for v in self.visits if v.size}
        )

    @cached_property
    def widths(self) -> list[Point]:
        widest = {visit.survey.pk: visit.widest for visit in self.visits}
        return self._series(
            "width", {pk: (_width_of(f), f.width_error_mm or 0) for pk, f in widest.items() if f}
        )

    @property
    def gauges(self) -> list[Point]:
        readings = ((visit.survey.date, visit.gauge_mm) for visit in self.visits)
        return [Point(day, mm, GAUGE_ERROR_MM, GAUGE_ERROR_MM) for day, mm in readings if mm]

    def _series(self, name: str, measured: dict[int, tuple[float, float]]) -> list[Point]:
        # By survey: the first of its chain of comparisons, its offset from that, and a step's error.
        chained: dict[int, tuple[int, float, float]] = {}
        for visit in self.visits:
            pk, change = visit.survey.pk, visit.change
            step = change.in_mm(f"{name}_change") if change else None
            if change and step is not None and change.since_id in chained and change.suggested != "new":
                error = change.in_mm(f"{name}_error") or 0
                first, offset, its_error = chained[change.since_id]
                chained[change.since_id] = first, offset, its_error or error
                is_dismissed = change.ruling and change.status == "unchanged" != change.suggested
                is_dismissed = is_dismissed or (name == "size" and change.needs_confirming)
                chained[pk] = first, offset + (0 if is_dismissed else step), error
            elif visit.findings:
                chained[pk] = pk, 0, 0
        anchors: dict[int, tuple[float, float]] = {}
        for pk, (value, error) in measured.items():
            first, offset, _ = chained[pk]
            # A size comes from the fullest view of the defect, and a width from the latest.
            if name == "width" or first not in anchors or value - offset > anchors[first][0]:
                anchors[first] = value - offset, error
        points = []
        for visit in self.visits:
            first, offset, step_error = chained.get(visit.survey.pk, (0, 0, 0))
            if first in anchors:
                start, error = anchors[first]
                own_error = step_error if len(anchors) == 1 and step_error else math.hypot(error, step_error)
                points.append(
                    Point(visit.survey.date, max(0, start + offset), math.hypot(error, step_error), own_error)
                )
        return points

    @property
    def awaits_confirming(self) -> bool:
        return any(v.change and v.change.needs_confirming and v.change.status == "grown" for v in self.visits)

    @cached_property
    def width_rate(self) -> Rate | None:
        return Rate.of(self.gauges) or (None if self.awaits_confirming else Rate.of(self.widths))

    @cached_property
    def size_rate(self) -> Rate | None:
        return Rate.of(self.sizes)

    @cached_property
    def forecast(self) -> Forecast | None:
        """When the next state is reached at the present rate, where a size sets that state."""
        finding, rate = self.last_finding, self.width_rate if self.defect.kind == "crack" else self.size_rate
        if not (finding and rate and rate.is_growth and hasattr(finding.photo, "rated")):
            return None
        rule = (
            rules_of(self.defect.structure.portfolio_id)
            .covering(finding.photo.rated.material)
            .get(finding.kind)
        )
        limits = {}
        if rule and "width_2" in rule.settings:
            limits = {2: rule["width_2"], 3: rule["width_3"]}
        elif rule and "across_3" in rule.settings and (scale := finding.photo.scale) and finding.area_mm2:
            limits = {3: rate.last.value * (rule["across_3"] / geometry.across_mm(finding, scale)) ** 2}
        ahead = [(state, limit) for state, limit in limits.items() if limit > rate.last.value]
        return Forecast(ahead[0][0], *rate.reaches(ahead[0][1])) if ahead else None


def defect_quantity(defect: Defect) -> tuple[float, str] | None:
    """A crack's length in `m`, or another defect's area in `m2`. None where no sighting has a scale."""
    per_unit, unit = (1e3, "m") if defect.kind == "crack" else (1e6, "m2")
    sizes = History(defect.current).sizes
    return (sizes[-1].value / per_unit, unit) if sizes else None
