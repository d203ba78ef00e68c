"""A specimen's results in words, in the portfolio's units, as plain data. Its page and the PDFs share it."""

from typing import Any

from assets.models import Units
from assets.units import Unit, figure, show, unit_for
from inspection.rating.wording import label
from inspection.rebar.close_ups import CloseUp
from inspection.rebar.results import ROLLING_TOLERANCE_PERCENT, Cut, Result
from inspection.reports.house_style import day
from inspection.wording import UNKNOWN
from ml.rebar import charts
from ml.rebar.scales import SOURCES, SOURCES_BESIDE_THE_BAR
from ml.rebar.section import Figures
from ml.rebar.steel import MPA_PER_KSI, Size
from ml.scale import Scale

KN_PER_KIP = 4.448222
RULE = (
    "Measurable section loss is state 3 (AASHTO Manual for Bridge Element Inspection, defect 1090). A loss "
    f"of up to {ROLLING_TOLERANCE_PERCENT:g}% is state 2, because a new bar may be that much under its "
    "nominal size; that limit is Soffit's own. A loss within its own error rates nothing."
)


def force_unit(units: str) -> Unit:
    return Unit("kip", KN_PER_KIP) if units == Units.US else Unit("kN")


def describe_scale(scale: Scale, units: str) -> str:
    unit, source = unit_for("mm", units), SOURCES[scale.source].lower()
    return f"{scale.mm_per_px / unit.size:.4g} {unit.symbol} per pixel ±{scale.relative_error:.1%} ({source})"


def describe_state(result: Result) -> str:
    best, worst = result.states
    if result.specimen.repaired_on:
        return "Repaired"
    if worst:
        return label(best, worst)
    return "Incomplete" if result.unmeasured or not result.cuts else "No measurable loss"


def in_words(result: Result, units: str) -> dict[str, Any]:
    specimen, bar, size, worst = result.specimen, result.bar, result.specimen.nominal, result.worst
    mean, weighed = bar.mean_loss_percent, specimen.mass_loss_percent
    facts = {
        "Element": specimen.element.name,
        "Taken": day(specimen.taken_on),
        "Nominal size": f"{size.name}, {show(size.area_mm2, 'mm2', units)}",
        "Steel": _steel(result, units),
        "Worst cut": worst and _place(worst, units),
        "Least area": bar.least_area_mm2 and show(bar.least_area_mm2, "mm2", units),
        "Mean area": bar.mean_area_mm2 and show(bar.mean_area_mm2, "mm2", units),
        "Weighed mass loss": weighed is not None and f"{weighed:.1f}%{_against(weighed, mean)}",
        "Height of the faces": specimen.face_height_mm and _length(specimen.face_height_mm, units),
        "Repaired": specimen.repaired_on and day(specimen.repaired_on),
    }
    return {
        "id": specimen.pk,
        "name": specimen.name,
        "notes": specimen.notes,
        "description": result.description,
        "state": describe_state(result),
        "level": 0 if specimen.repaired_on else result.states[1],
        "figures": [
            ["Worst loss", _percent(bar.worst_loss_percent, bar.worst_loss_error_percent)],
            ["Mean loss", _percent(mean)],
            ["Mean over least area", f"{bar.non_uniformity:.2f}" if bar.non_uniformity else UNKNOWN],
            ["Remaining yield force", _force(bar.yield_force_kn, units, bar.yield_force_error_kn)],
        ],
        "facts": [[name, value] for name, value in facts.items() if value],
        "cautions": _cautions(result),
        "profile": _profile(result, units),
        "cuts": [cut_in_words(cut, size, units) | {"is_worst": cut is worst} for cut in result.cuts],
        "models": sorted({cut.picture.model for cut in result.cuts} - {""}),
    }


def cut_in_words(cut: Cut, size: Size, units: str) -> dict[str, Any]:
    section, scale = cut.section, cut.picture.scale
    figures = (section and section.figures) or Figures(0)
    close_up = section and CloseUp.of(section)
    return {
        "number": cut.number,
        "picture": cut.picture.name,
        "position": UNKNOWN if cut.position_mm is None else figure(cut.position_mm, "mm", units, ""),
        "problem": cut.problem,
        "area": _area(figures, units),
        "loss": _percent(figures.loss_percent, figures.loss_error_percent),
        "least_diameter": _length(figures.least_diameter_mm, units),
        "equivalent_diameter": _length(figures.equivalent_diameter_mm, units),
        "deepest_pit": _length(figures.deepest_pit_mm, units),
        "scale": describe_scale(scale, units) if scale else "",
        "drawn_by": section.drawn_by.get_username() if section and section.drawn_by else "",
        "close_up": close_up and vars(close_up),
        "overlay": section
        and close_up
        and charts.overlay(
            section.outline, close_up.left, close_up.top, close_up.side, is_refused=bool(cut.problem)
        ),
        "polar": charts.polar(figures, size),
    }


def _cautions(result: Result) -> list[str]:
    notes = " ".join(f"{picture}: {picture.note}" for picture in result.pictures if picture.note)
    cautions = [notes] if notes else []
    sources = {picture.scale.source for picture in result.pictures if picture.scale}
    if result.specimen.face_height_mm is None and sources & SOURCES_BESIDE_THE_BAR:
        cautions.append(
            "The specimen gives no height for its faces, so they are taken to be level with the marker or "
            "ruler. A face that is nearer the camera by 1 part in 30 looks 7% larger."
        )
    return cautions


def _profile(result: Result, units: str) -> str:
    if result.bar.mean_loss_percent is None or len(result.cuts) < 2:
        return ""
    unit = unit_for("mm", units)
    figures = [cut.section.figures if cut.section else None for cut in result.cuts]
    positions = [cut.position_mm and cut.position_mm / unit.size for cut in result.cuts]
    return charts.profile(
        figures, positions, unit.symbol, result.bar.mean_loss_percent, result.specimen.mass_loss_percent
    )


def _place(cut: Cut, units: str) -> str:
    if cut.position_mm is None:
        return f"Cut {cut.number}"
    return f"Cut {cut.number}, at {figure(cut.position_mm, 'mm', units)} {unit_for('mm', units).symbol}"


def _steel(result: Result, units: str) -> str:
    if not (grade := result.specimen.steel):
        return ""
    mpa = grade.yield_mpa
    strength = f"{mpa / MPA_PER_KSI:.4g} ksi" if units == Units.US else f"{mpa:.0f} MPa"
    name = strength if strength == grade.name else f"{grade.name}, {strength}"
    return f"{name}: {_force(result.bar.nominal_yield_force_kn, units)} as built"


def _against(weighed: float, mean: float | None) -> str:
    if mean is None:
        return ""
    return f", {abs(weighed - mean):.1f} points {'above' if weighed > mean else 'below'} the mean of the cuts"


def _area(figures: Figures, units: str) -> str:
    if figures.area_mm2 is None:
        return f"{figures.area_px:,.0f} px" if figures.area_px else UNKNOWN
    area, error = (show(each or 0, "mm2", units) for each in (figures.area_mm2, figures.area_error_mm2))
    return f"{area.split()[0]} ± {error}"


def _length(mm: float | None, units: str) -> str:
    return UNKNOWN if mm is None else show(mm, "mm", units, 2 if units == Units.US else 1)


def _percent(value: float | None, error: float | None = None) -> str:
    return UNKNOWN if value is None else f"{value:z.1f}{f' ± {error:.1f}' if error else ''}%"


def _force(kn: float | None, units: str, error_kn: float | None = None) -> str:
    unit = force_unit(units)
    error = f" ± {error_kn / unit.size:.1f}" if error_kn else ""
    return UNKNOWN if kn is None else f"{kn / unit.size:,.1f}{error} {unit.symbol}"
