"""A specimen as a spreadsheet or a PDF, and its part in a survey's report."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.http import FileResponse
from django.utils import timezone
from django.utils.text import slugify

from assets import spreadsheets
from assets.spreadsheets import Cell
from assets.units import unit_for
from inspection.models import Survey
from inspection.rebar.close_ups import CloseUp
from inspection.rebar.evidence import PINNED, Loss, reported_with
from inspection.rebar.models import Specimen
from inspection.rebar.results import Cut, Result, result_of, results_of
from inspection.rebar.wording import RULE, force_unit, in_words
from inspection.reports.house_style import fetch_logo, moment, style_of
from inspection.reports.typesetting import typeset
from ml.rebar.section import FIGURE_NAMES, Figures

BAR_FIGURES = ("worst_loss_percent", "mean_loss_percent", "non_uniformity", "yield_force_kn")


def spreadsheet(specimen: Specimen, format: str) -> FileResponse:
    """A row for each cut, in the portfolio's units, which the headings name."""
    result, units = result_of(specimen), specimen.element.structure.portfolio.units
    blank = Cut(0, specimen.pictures.model(), None, None)
    header = list(_in_units(_record(result, blank), units))
    rows = [list(_in_units(_record(result, cut), units).values()) for cut in result.cuts]
    return spreadsheets.download(_file_name(specimen), format, header, rows)


def _record(result: Result, cut: Cut) -> dict[str, Cell]:
    specimen, section, scale = result.specimen, cut.section, cut.picture.scale
    figures: Figures | None = section.figures if section else None
    return {
        "structure": specimen.element.structure.reference,
        "element": specimen.element.name,
        "specimen": specimen.name,
        "taken_on": specimen.taken_on,
        "nominal_size": specimen.size,
        "nominal_area_mm2": round(specimen.nominal.area_mm2, 2),
        "cut": cut.number,
        "position_mm": cut.position_mm,
        "photo": cut.picture.name,
        **{name: getattr(figures, name, None) for name in FIGURE_NAMES},
        "governs": "yes" if cut is result.worst else "",
        "problem": cut.problem,
        **{f"bar_{name}": getattr(result.bar, name) for name in BAR_FIGURES},
        "bar_weighed_loss_percent": specimen.mass_loss_percent,
        "pixel_size_mm": scale.mm_per_px if scale else None,
        "scale_source": scale.source if scale else "",
        "outlined_by": section
        and (section.drawn_by.get_username() if section.drawn_by else cut.picture.model),
    }


def _in_units(record: dict[str, Cell], units: str) -> dict[str, Cell]:
    converted = {}
    for name, value in record.items():
        stem, _, stored = name.rpartition("_")
        if stored in ("mm", "mm2", "kn"):
            unit = force_unit(units) if stored == "kn" else unit_for(stored, units)
            name = f"{stem}_{unit.symbol.lower().replace('²', '2')}"
            value = float(f"{value / unit.size:.6g}") if isinstance(value, int | float) else value
        converted[name] = value
    return converted


def pdf(specimen: Specimen) -> FileResponse:
    structure = specimen.element.structure
    data: dict[str, Any] = _content([result_of(specimen)], structure.portfolio.units) | {
        "style": style_of(structure.portfolio),
        "structure": {"name": structure.name, "reference": structure.reference},
        "made": moment(timezone.now()),
    }
    with TemporaryDirectory() as folder:
        fetch_logo(data["style"], Path(folder))
        fetch_close_ups(data, Path(folder))
        document = typeset("rebar_specimen.typ", data, Path(folder))
    return spreadsheets.attachment(
        f"{_file_name(specimen)}.pdf", "application/pdf", lambda to: to.writelines([document])
    )


def survey_content(survey: Survey, units: str) -> dict[str, Any]:
    results = results_of(reported_with(survey).select_related("element"), with_outlines=True)
    return _content(results, units) | {PINNED: [vars(Loss.of(each)) for each in results]}


def _content(results: list[Result], units: str) -> dict[str, Any]:
    specimens = [in_words(each, units) for each in results]
    return {"rebar": {"specimens": specimens, "rule": RULE, "unit": unit_for("mm", units).symbol}}


def fetch_close_ups(content: dict[str, Any], folder: Path) -> None:
    """Under the names that `rebar.typ` reads."""
    for specimen in content.get("rebar", {}).get("specimens", []):
        for cut in specimen["cuts"]:
            if cut["close_up"]:
                (folder / f"end-{specimen['id']}-{cut['number']}.jpg").write_bytes(
                    CloseUp(**cut["close_up"]).jpeg()
                )


def _file_name(specimen: Specimen) -> str:
    return slugify(f"{specimen.element.structure.reference} {specimen.name} sections", allow_unicode=True)
