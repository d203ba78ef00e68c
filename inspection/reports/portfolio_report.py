"""A report on the structures that pass the map's filters: all of them in figures, and the worst by name."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from django.http import FileResponse
from django.utils import timezone

from assets import overview, spreadsheets
from assets.charts import Series
from assets.index import Selection, select
from assets.index.filters import Filters, cleaned
from assets.index.table import code
from assets.models import Condition, Portfolio, Structure, StructureKind
from assets.units import describe
from inspection.reports import maps
from inspection.reports.house_style import day, fetch_logo, moment, style_of
from inspection.reports.typesetting import typeset

MAX_LISTED = 200
MAX_NAMED = 5
CLASSES = [*Condition.values[::-1], ""]  # Poor first, and not rated last.


def download(user: Any, query: Any) -> FileResponse:
    """Built on the spot, as it does not grow with the register. A wrong filter is a ValidationError."""
    selection, chosen = select(user, query), cleaned(query)
    shown = set(np.unique(selection.table.portfolio[selection.rows]).tolist()) or {chosen["portfolio"]}
    portfolios = [portfolio for portfolio in selection.portfolios if portfolio.pk in shown]
    content = _content(selection, portfolios)
    content["filters"] = _in_words(chosen, query)
    with TemporaryDirectory() as folder:
        fetch_logo(content["style"], Path(folder))
        content["map"] = _map(selection, content["style"]["units"], Path(folder, "map.png"))
        pdf = typeset("portfolio.typ", content, Path(folder))
    name = f"portfolio-report-{timezone.localdate()}.pdf"
    return spreadsheets.attachment(name, "application/pdf", lambda file: file.writelines([pdf]))


def _content(selection: Selection, portfolios: list[Portfolio]) -> dict[str, Any]:
    table, rows = selection.table, selection.rows
    conditions, is_suggested = table.condition[rows], table.is_suggested[rows]

    def by_class(kept: Any) -> list[int]:
        counts = np.bincount(conditions[kept], minlength=len(CLASSES))
        return [int(counts[code(Condition, value)]) for value in CLASSES]

    kinds = [
        [label, *by_class(table.kind[rows] == code(StructureKind, value))]
        for value, label in StructureKind.choices
    ]
    style = style_of(portfolios[0] if portfolios else Portfolio())
    if len(portfolios) > 1:
        style |= {"logo": "", "synthetic": any(portfolio.is_demo for portfolio in portfolios)}
    worst = selection.sorted("condition").places(slice(MAX_LISTED))
    names = [portfolio.name for portfolio in portfolios[:MAX_NAMED]]
    more = [f"{len(portfolios) - MAX_NAMED} more"] if len(portfolios) > MAX_NAMED else []
    return {
        "style": style,
        "title": ", ".join(names + more) or "No structures",
        "made": moment(timezone.now()),
        "totals": overview.totals(selection) | {"unplaced": int(np.isnan(table.latitude[rows]).sum())},
        "conditions": by_class(slice(None)),
        "suggested": by_class(is_suggested),
        "kinds": [row for row in kinds if any(row[1:])],
        "findings": _rows(*overview.findings_by_kind(selection)),
        "due": [[label, sum(counts)] for label, *counts in _rows(*overview.inspections_due(selection))],
        "worst": [
            _listed(structure, table.condition[row], bool(table.is_suggested[row]), style["units"])
            for row, structure in zip(worst, selection.structures(worst), strict=True)
        ],
    }


def _rows(labels: list[str], series: list[Series]) -> list[list[Any]]:
    return [list(row) for row in zip(labels, *(each.counts for each in series), strict=True)]


def _listed(structure: Structure, condition: int, is_suggested: bool, units: str) -> dict[str, Any]:
    summary = getattr(structure, "summary", None)
    notes = [
        is_suggested and structure.condition and f"On record as {structure.condition}.",
        structure.scour in ("critical", "action_needed") and f"{structure.get_scour_display()}.",
        structure.posting not in ("", "open") and f"{structure.get_posting_display()}.",
        summary and f"Survey of {day(summary.surveyed_on)}: {describe(summary, units)}",
    ]
    return {
        "reference": structure.reference,
        "name": structure.name,
        "kind": structure.get_kind_display(),
        "condition": ["Not rated", *Condition.labels][condition],
        "is_suggested": is_suggested,
        "lowest": "" if structure.lowest_rating is None else str(structure.lowest_rating),
        "due": f"{structure.due_on:%b %Y}" if structure.due_on else "Never inspected",
        "is_overdue": structure.is_overdue,
        "notes": " ".join(map(str, filter(None, notes))),
    }


def _in_words(chosen: dict[str, Any], query: Any) -> list[list[str]]:
    words = [["Search", query.get("q")]] if chosen["q"] else []
    for name, field in Filters.base_fields.items():
        if labels := [label for value, label in getattr(field, "choices", []) if value in chosen[name]]:
            words.append([name.capitalize(), ", ".join(labels)])
    if chosen["unplaced"]:
        words.append(["Position", "None recorded"])
    elif chosen["bbox"]:
        words.append(
            ["Area", "Longitude {0:.4f} to {2:.4f}, latitude {1:.4f} to {3:.4f}".format(*chosen["bbox"])]
        )
    return words


def _map(selection: Selection, units: str, file: Path) -> dict[str, Any] | None:
    table = selection.table
    placed = selection.rows[~np.isnan(table.latitude[selection.rows])]
    if not len(placed):
        return None
    points = np.column_stack([table.longitude[placed], table.latitude[placed]])
    return maps.register_map(points, table.condition[placed], units, file)
