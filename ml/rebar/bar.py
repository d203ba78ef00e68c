"""What a bar's cuts say together."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from ml.rebar.section import Figures, loss_percent
from ml.rebar.steel import Grade, Size


@dataclass(frozen=True)
class Bar:
    """Over the cuts that have an area in millimetres. The worst cut governs."""

    cuts_measured: int = 0
    least_area_mm2: float | None = None
    mean_area_mm2: float | None = None
    non_uniformity: float | None = None  # The mean area over the least, given two cuts or more.
    worst_loss_percent: float | None = None
    worst_loss_error_percent: float | None = None
    mean_loss_percent: float | None = None
    yield_force_kn: float | None = None  # Of the least area, at the grade's yield strength.
    yield_force_error_kn: float | None = None
    nominal_yield_force_kn: float | None = None


def summarise(cuts: Iterable[Figures], size: Size | None, grade: Grade | None) -> Bar:
    areas = [(cut.area_mm2, cut.area_error_mm2 or 0) for cut in cuts if cut.area_mm2]
    nominal_kn = round(grade.force_kn(size.area_mm2), 2) if size and grade else None
    if not areas:
        return Bar(nominal_yield_force_kn=nominal_kn)
    (least, error), mean = min(areas), fmean(area for area, _ in areas)
    return Bar(
        cuts_measured=len(areas),
        least_area_mm2=least,
        mean_area_mm2=round(mean, 2),
        non_uniformity=round(mean / least, 3) if len(areas) > 1 else None,
        worst_loss_percent=round(loss_percent(least, size), 2) if size else None,
        worst_loss_error_percent=round(100 * error / size.area_mm2, 2) if size else None,
        mean_loss_percent=round(loss_percent(mean, size), 2) if size else None,
        yield_force_kn=round(grade.force_kn(least), 2) if grade else None,
        yield_force_error_kn=round(grade.force_kn(error), 2) if grade else None,
        nominal_yield_force_kn=nominal_kn,
    )


def natural_key(name: str) -> list[str | int]:
    """The order of the pictures along the bar, in which cut-2 comes before cut-10."""
    parts = re.split("([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
