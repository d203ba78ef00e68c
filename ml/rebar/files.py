"""Measuring a bar from picture files, with no database."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ml.errors import InputError
from ml.files import OVERLAY_SIDE_PX
from ml.finding import Finding
from ml.kinds import Kind
from ml.overlay import draw
from ml.photo import Photo, shrink, to_jpeg
from ml.rebar import charts
from ml.rebar.bar import Bar
from ml.rebar.ends import End
from ml.rebar.section import FIGURE_NAMES, Figures, measure
from ml.rebar.steel import Size
from ml.scale import Scale


@dataclass(frozen=True)
class Cut:
    """With no figures, `problem` says why."""

    photo: str
    problem: str = ""
    figures: Figures | None = None
    end: End | None = None
    scale: Scale | None = None


def cut_of(name: str, end: End, scale: Scale | None, size: Size | None) -> Cut:
    if end.problem:
        return Cut(name, end.problem, end=end)
    try:
        return Cut(name, "", measure(end.outline, end.error, scale, size), end, scale)
    except InputError as error:
        return Cut(name, str(error), end=end)


def record(number: int, cut: Cut, position_mm: float | None) -> dict[str, Any]:
    head = {"photo": cut.photo, "cut": number, "position_mm": position_mm}
    if not (cut.figures and cut.end):
        return head | {"reason": cut.problem}
    points = np.vstack(cut.end.outline)
    return head | {
        **{name: getattr(cut.figures, name) for name in FIGURE_NAMES},
        "area_error_px": round(cut.figures.area_px * cut.end.error, 1),
        "box": [
            *np.floor(points.min(axis=0) + 0.5).astype(int).tolist(),
            *np.ceil(points.max(axis=0) + 0.5).astype(int).tolist(),
        ],
        "scale": cut.scale and cut.scale.as_json(),
        "radial_loss_mm": cut.figures.radial_loss_mm,
        "outline": cut.end.outline,
    }


def write_charts(
    folder: Path,
    cuts: Sequence[Cut],
    positions_mm: Sequence[float | None],
    size: Size | None,
    bar: Bar,
    weighed_percent: float | None,
) -> None:
    """`loss.svg`, and `N.polar.svg` for each cut. An earlier run's must not stand for this one's."""
    for earlier in (folder / "loss.svg", *folder.glob("[0-9]*.polar.svg")):
        earlier.unlink(missing_ok=True)
    if size is None or bar.mean_loss_percent is None:
        return
    figures = [cut.figures for cut in cuts]
    drawn = {f"{number}.polar.svg": charts.polar(each, size) for number, each in enumerate(figures, 1)}
    drawn["loss.svg"] = charts.profile(figures, positions_mm, "mm", bar.mean_loss_percent, weighed_percent)
    for name, svg in drawn.items():
        if svg:
            (folder / name).write_text(svg, encoding="utf-8")


def write_overlay(file: Path, photo: Photo, cuts: dict[int, Cut]) -> None:
    """`cuts` are by their numbers along the bar."""
    shapes, labels = [], []
    for number, cut in cuts.items():
        if cut.end:  # The kinds only lend their colours, blue and red.
            shapes.append(Finding(Kind.SPALLING if cut.figures else Kind.CRACK, None, [], 0, cut.end.outline))
            loss = cut.figures and cut.figures.loss_percent
            labels.append(
                f"{number}: not measured"
                if cut.problem
                else f"{number}" + ("" if loss is None else f": {loss:.1f}%")
            )
    small = shrink(photo.pixels, OVERLAY_SIDE_PX)
    file.write_bytes(to_jpeg(draw(small, shapes, labels, small.shape[1] / photo.width, viewed_px=1400), 88))
