"""From the database to a table."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
from django.db.models import QuerySet, TextChoices

from assets import schedule
from assets.index.table import NEVER, Column, Findings, History, Table, Words, code, fold, joined
from assets.models import (
    Condition,
    DefectKind,
    FindingCount,
    Posting,
    Rating,
    Scour,
    Structure,
    StructureKind,
)

BATCH = 20_000  # Rows as Python objects take twenty times the memory of their arrays.
_BOUNDS = {"south": "latitude", "west": "longitude", "north": "latitude", "east": "longitude"}
_NUMBERS = ("latitude", "longitude", *_BOUNDS, "lowest_rating", "traffic", "detour_km", "area_m2")
_CHOICES: dict[str, type[TextChoices]] = {"kind": StructureKind, "scour": Scour, "posting": Posting}
_OTHERS = (
    *("id", "portfolio", "archived_at", "reference", "name", "condition", "inspected_on", "interval_months"),
    *(
        "summary__suggested",
        "summary__inspected_on",
        "summary__findings",
        "summary__worst_state",
        "summary__surveyed_on",
        "summary__grown",
        "summary__growth_years",
    ),
)


def read(structures: QuerySet[Structure], default_interval_months: int) -> Table:
    ids = sorted(structures.order_by().values_list("pk", flat=True))
    spans = [(ids[start], ids[start : start + BATCH][-1]) for start in range(0, len(ids), BATCH)]
    batches = [structures.filter(pk__range=span) for span in spans] or [structures.none()]
    return joined([_read_batch(batch, default_interval_months) for batch in batches])


def _read_batch(structures: QuerySet[Structure], default_interval_months: int) -> Table:
    rows = _columns(structures.order_by("pk"), *_OTHERS, *_NUMBERS, *_CHOICES)
    ids = np.array(rows["id"], np.int64)
    numbers = {name: np.array(rows[name], np.float64) for name in _NUMBERS}
    for side, position in _BOUNDS.items():
        numbers[side] = np.where(np.isnan(numbers[side]), numbers[position], numbers[side])
    on_record, suggested = (_codes(Condition, rows[name]) for name in ("condition", "summary__suggested"))
    inspected = map(schedule.latest, rows["inspected_on"], rows["summary__inspected_on"])
    due = map(
        schedule.due_on, inspected, (months or default_interval_months for months in rows["interval_months"])
    )

    counts = _details(
        FindingCount.objects.order_by("structure_id"), structures, ids, "kind", "state", "count"
    )
    findings = Findings(
        counts["structure"],
        _codes(DefectKind, counts["kind"]),
        counts["state"].astype(np.int8),
        counts["count"].astype(np.int32),
    )
    dated = Rating.objects.exclude(date=None).order_by("structure_id", "date", "pk")
    ratings = _details(dated, structures, ids, "date", "condition")
    years = np.array([day.year for day in ratings["date"]], np.int16)
    is_suggested = suggested > on_record
    if is_suggested.any():  # A rating made since the survey is the engineer's answer to it.
        rated_on = dict(zip(ratings["structure"].tolist(), ratings["date"], strict=True))
        for row in np.flatnonzero(is_suggested):
            is_suggested[row] = rated_on.get(ids[row], date.min) < rows["summary__surveyed_on"][row]

    return Table(
        id=ids,
        portfolio=np.array(rows["portfolio"], np.int64),
        live=np.array([moment is None for moment in rows["archived_at"]], bool),
        condition=np.where(is_suggested, suggested, on_record),
        is_suggested=is_suggested,
        suggested=suggested,
        due=np.array([day.toordinal() if day else NEVER for day in due], np.int32),
        findings=np.array([count or 0 for count in rows["summary__findings"]], np.int32),
        worst_state=np.array([state or 0 for state in rows["summary__worst_state"]], np.int8),
        grown=np.array([count or 0 for count in rows["summary__grown"]], np.int32),
        growth_years=np.array([bits or 0 for bits in rows["summary__growth_years"]], np.int64),
        reference=Words(np.array([*map(fold, rows["reference"])], object)),
        name=Words(np.array([*map(fold, rows["name"] + "\n" + rows["reference"])], object)),
        history=History(ratings["structure"], years, _codes(Condition, ratings["condition"])),
        finding_counts=findings,
        **numbers,
        **{name: _codes(choices, rows[name]) for name, choices in _CHOICES.items()},
    )


def _columns(rows: QuerySet[Any], *names: str) -> dict[str, Column]:
    grid = np.array(list(rows.values_list(*names)), object).reshape(-1, len(names))
    return dict(zip(names, grid.T, strict=True))


def _details(
    rows: QuerySet[Any], structures: QuerySet[Structure], ids: Column, *names: str
) -> dict[str, Column]:
    columns = _columns(rows.filter(structure__in=structures), "structure", *names)
    columns["structure"] = columns["structure"].astype(np.int64)
    were_read = np.isin(columns["structure"], ids)  # Others changed a moment ago, and are read next time.
    return {name: column[were_read] for name, column in columns.items()}


def _codes(choices: type[TextChoices], values: Sequence[str | None] | Column) -> Column:
    codes = {value: code(choices, value) for value in choices.values}
    return np.array([codes.get(value or "", 0) for value in values], np.int8)
