"""A drive's report. Built on the spot, since its size is bounded."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from django.db.models import Q
from django.http import FileResponse
from django.utils import timezone

from assets import spreadsheets
from assets.units import show
from inspection.reports import maps
from inspection.reports.house_style import day, fetch_logo, moment, scale_bar, style_of
from inspection.reports.typesetting import typeset
from inspection.roads import pictures, wording
from inspection.roads.exporting import file_name, require_read
from inspection.roads.models import DIRECTIONS, Frame, Road, RoadRun
from inspection.roads.rating import alignment_of
from inspection.roads.results import Results, Row
from ml.pavement.area import RoadArea
from ml.pavement.drawing import with_cracks
from ml.pavement.kinds import COLOURS, CRACKED, NETWORKED
from ml.photo import read_photo, to_jpeg

MAX_ROWS, MAX_PLATES = 400, 16
POSITIONS = {
    "track": "From a satellite track",
    "pictures": "From the pictures",
    "steady": "Estimated from a steady speed, with no track",
    "none": "None",
}


def download(run: RoadRun) -> FileResponse:
    require_read(run)
    results, style = Results(run), style_of(run.structure.portfolio)
    with TemporaryDirectory() as name:
        folder = Path(name)
        fetch_logo(style, folder)
        content = _content(results, style) | {"plates": _plates(results, style["units"], folder)}
        pdf = typeset("road.typ", content | {"map": _map(results, style["units"])}, folder)
    return spreadsheets.attachment(
        f"{file_name(run, 'report')}.pdf", "application/pdf", lambda to: to.writelines([pdf])
    )


def _content(results: Results, style: dict[str, Any]) -> dict[str, Any]:
    run, units, totals = results.run, style["units"], results.totals
    outcome, rows = run.outcome, results.units
    listed = sorted(range(len(rows)), key=lambda index: list(wording.TONES).index(rows[index]["level"]))[
        :MAX_ROWS
    ]
    size = (
        run.width_m
        and run.length_m
        and " by ".join(show(side, "m", units) for side in (run.width_m, run.length_m))
    )
    problems = [
        f"{file}: {file.problem}" for file in run.files.filter(archived_at=None).exclude(problem="")[:10]
    ]
    if run.other_date:
        problems.append(f"Its files say that it was driven on {day(run.other_date)}.")
    return {
        "style": style,
        "made": moment(timezone.now()),
        "name": run.structure.name,
        "reference": run.structure.reference,
        "facts": [
            ["Owner", run.structure.portfolio.name],
            ["Driven", f"{day(run.date)}, lane {run.lane}"],
            ["Camera", run.camera],
            ["Calibration", f"A road area of {size}" if size else "None, so there are no sizes and no index"],
            ["Positions", POSITIONS[outcome["positions_from"]]],
            ["Frames", f"{outcome['frames']:,}, about {show(outcome['reach_m'], 'm', units, 0)} apart"],
            ["Model", outcome["model"]],
        ],
        "is_calibrated": bool(size),
        "is_marked": bool(run.corners),
        "problems": outcome["problems"] + problems,
        "cautions": wording.cautions(run, totals),
        "rule": wording.level_rule(bool(size)),
        "totals": totals
        and wording.described(totals | {"change": None}, units)
        | {name: wording.distance(totals[f"{name}_m"], units) for name in ("heavy", "missed")}
        | {"has_heavy": bool(totals["heavy_m"])},
        "kinds": [[kind.capitalize(), COLOURS[kind]] for kind in CRACKED],
        "strips": _strips(results, units),
        "heavy": [wording.described(row, units) for row in results.heavy[:MAX_ROWS]],
        "kilometres": [wording.described(row, units) for row in results.kilometres[:MAX_ROWS]],
        "units": [wording.described(rows[index], units) for index in sorted(listed)],
        "unit_count": len(rows),
    }


def _strips(results: Results, units: str) -> list[Row]:
    """For each direction, a bar for each unit, or for each kilometre of a long road."""
    rows = results.units if len(results.units) <= MAX_ROWS else results.kilometres
    if not rows:
        return []
    start_m, end_m = min(row["start_m"] for row in rows), max(row["end_m"] for row in rows)
    span_m = max(end_m - start_m, 1)
    return [
        {
            "title": title,
            "ticks": [wording.chainage(at_m, units) for at_m in np.linspace(start_m, end_m, 5)],
            "bars": [
                {
                    "left": (left_m - start_m) / span_m,
                    "width": (right_m - left_m) / span_m,
                    "shares": [row["shares"][kind] or 0 for kind in CRACKED],
                    "tone": wording.TONES[row["level"]],
                }
                for row in own
                for left_m, right_m in row["surveyed"]
            ],
        }
        for direction, title in DIRECTIONS.items()
        if (own := [row for row in rows if row["direction"] == direction])
    ]


def _map(results: Results, units: str) -> Row | None:
    """Lines in shares of the picture, the worse last."""
    road = Road.objects.get(pk=results.run.structure_id)
    alignment, stored = alignment_of(road), results.stored
    if not (alignment and stored):
        return None
    ends = [min(unit.start_m for unit in stored), max(unit.end_m for unit in stored)]
    base = alignment.between(*ends)
    view = maps.View.around(np.concatenate(base), 0.3)

    def shares(points: Any) -> Any:
        places = view.places(np.array(points)) / (maps.WIDTH_PX, maps.HEIGHT_PX)
        return places.round(4).tolist()

    worst_last = sorted(stored, key=lambda unit: -list(wording.TONES).index(unit.level))
    marks = np.array(ends)
    return {
        "lines": [["not_rated", shares(part)] for part in base]
        + [[wording.TONES[unit.level], shares(part)] for unit in worst_last for part in unit.parts],
        "marks": [
            [wording.chainage(at_m, units), at]
            for at_m, at in zip(marks, shares(alignment.positions(marks)), strict=True)
        ],
        "bar": scale_bar(1000 * view.across_km, "m", units),
    }


def _plates(results: Results, units: str, folder: Path) -> list[Row]:
    """One frame from each of the worst units. A guessed road area might show people, so it gives none."""
    run, plates = results.run, []
    worst = sorted((row for row in results.units if row["level"] in ("heavy", "moderate")), key=_urgency)
    for row in sorted(worst[:MAX_PLATES], key=lambda row: row["start_m"]) if run.corners else ():
        within = Q(direction=row["direction"], chainage_m__gte=row["start_m"], chainage_m__lt=row["end_m"])
        frames = Frame.objects.filter(within, run=run, file__archived_at=None)
        frame = max(
            (each for each in frames if each.kind and each.corners == run.corners),
            key=_interest,
            default=None,
        )
        if frame is None:
            continue
        with suppress(FileNotFoundError), pictures.open_view(frame, "road") as file:
            cracks = frame.cracks if frame.kind in CRACKED else []
            drawn = with_cracks(read_photo(file, max_side_px=900).pixels, RoadArea(frame.corners), cracks)
            (folder / f"{frame.pk}.jpg").write_bytes(to_jpeg(drawn))
            where = wording.chainage(frame.chainage_m or 0, units)
            plates.append({"file": f"{frame.pk}.jpg", "where": where, "words": _caption(frame)})
    return plates


def _caption(frame: Frame) -> str:
    sizes = {"pothole": frame.pothole_m2, "patch": frame.patch_m2, "rutting": frame.rutting}
    marks = ", ".join(name for name, size in sizes.items() if size)
    by = "inspector" if frame.corrected else "model, unchecked"
    return f"{str(frame.kind).capitalize()} ({by})" + f"; {marks} (inspector)" * bool(marks)


def _urgency(row: Row) -> tuple[bool, float]:
    return row["level"] != "heavy", -(row["cracked_share"] or 0)


def _interest(frame: Frame) -> tuple[Any, ...]:
    return (
        frame.pothole_m2,
        frame.kind in NETWORKED,
        frame.kind in CRACKED,
        bool(frame.cracks),
        frame.confidence or 0,
    )
