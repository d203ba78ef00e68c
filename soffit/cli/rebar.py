"""`soffit rebar`: pictures of one bar's cut ends to its section loss, with no database."""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from tqdm import tqdm

from ml.errors import InputError
from soffit.cli.analyze import FOLDER
from soffit.cli.batch import Failures, photo_files, say

if TYPE_CHECKING:
    from ml.photo import Photo
    from ml.scale import Scale


class _Number(click.ParamType):  # type: ignore[type-arg]
    """With a decimal point or a decimal comma, as the site's forms take it."""

    name = "number"

    def __init__(self, least: float = 0, most: float = 100_000) -> None:
        self._least, self._most = least, most

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", str(value)):
            self.fail(f"{value} could be {value.replace(',', '')} or {value.replace(',', '.')}0.", param, ctx)
        try:
            number = float(str(value).replace(",", "."))
        except ValueError:
            self.fail(f"{value} is not a number.", param, ctx)
        if not self._least <= number <= self._most:
            self.fail(f"{value} is not from {self._least:g} to {self._most:g}.", param, ctx)
        return number


@click.command()
@click.argument("paths", metavar="PHOTO...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--nominal-mm", type=_Number(), help="The bar's nominal diameter.")
@click.option("--size", "size_name", help="Or its size in words, such as '#5' or '0.625 in'.")
@click.option("--grade", help="For the yield force: such as B500B, 'Grade 60' or '460 MPa'.")
@click.option("--mm-per-px", type=_Number(), help="The scale of every picture.")
@click.option("--dpi", type=_Number(), help="Scale from a flatbed scanner's resolution.")
@click.option("--two-points", type=_Number(), nargs=5, metavar="X1 Y1 X2 Y2 MM", help="Scale from a ruler.")
@click.option(
    "--face-height-mm", type=_Number(0, 500), default=0, help="Of the faces above the marker or ruler."
)
@click.option("--spacing-mm", type=_Number(0.1), help="The distance from each cut to the next.")
@click.option(
    "--position-mm",
    "positions",
    type=_Number(-100_000),
    multiple=True,
    help="Or, once for each cut, where it is.",
)
@click.option("--mass-loss-percent", type=_Number(-15, 100), help="By weighing, for comparison.")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="For overlays, charts and a CSV."
)
@click.option("--model", type=FOLDER, help="A model from `soffit train rebar`.")
@click.option("--device", help="Run on PyTorch with this device (cpu, cuda) instead of ONNX Runtime.")
def rebar(
    paths: tuple[Path, ...],
    nominal_mm: float | None,
    size_name: str | None,
    grade: str | None,
    mm_per_px: float | None,
    dpi: float | None,
    two_points: tuple[float, ...] | None,
    face_height_mm: float,
    spacing_mm: float | None,
    positions: tuple[float, ...],
    mass_loss_percent: float | None,
    out: Path | None,
    model: Path | None,
    device: str | None,
) -> None:
    """Measure the section that a bar has left, from photos of its cut ends or scans of its slices.

    A marker sheet in a picture gives its scale. With no scale there is no loss figure.
    """
    from ml.photo import read_photo
    from ml.rebar import files, scales
    from ml.rebar.bar import natural_key, summarise
    from ml.rebar.ends import EndFinder
    from ml.rebar.scans import check_is_one_page
    from ml.rebar.steel import Grade, Size

    if [mm_per_px, dpi, two_points].count(None) < 2:
        raise click.UsageError("Give only one of --mm-per-px, --dpi and --two-points.")
    if nominal_mm is not None and size_name is not None:
        raise click.UsageError("Give only one of --nominal-mm and --size.")
    if spacing_mm and positions:
        raise click.UsageError("Give only one of --spacing-mm and --position-mm.")
    size = None if size_name is None else Size.parse(size_name)
    if nominal_mm is not None:
        size = Size.round(nominal_mm)
    steel = None if grade is None else Grade.parse(grade)
    given = None if dpi is None else scales.from_scanner(dpi)
    if mm_per_px is not None:
        given = scales.given(mm_per_px)
    pictures = photo_files(paths)
    if spacing_mm or any(path.is_dir() for path in paths):  # A shell lists cut-10 before cut-2.
        pictures.sort(key=lambda file: natural_key(str(file)))
    finder, failures, notes = EndFinder(model, device), Failures(), []
    cuts: list[files.Cut] = []
    if out:
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise click.FileError(str(out), error.strerror) from error

    for file in tqdm(pictures, "Measuring", unit="picture"):
        first = len(cuts) + 1
        with failures.of(file):
            try:
                check_is_one_page(file)
                photo = read_photo(file)
                found = finder.find(photo.pixels)
                scale = _scale_of(file, photo, given, two_points, face_height_mm)
            except InputError as error:
                cuts.append(files.Cut(file.name, str(error)))
                raise
            own = dict(enumerate((files.cut_of(file.name, end, scale, size) for end in found.ends), first))
            cuts += own.values()
            for number, cut in own.items():
                if cut.problem:
                    failures.add(f"{file}, cut {number}" if len(own) > 1 else file, cut.problem)
            if found.note:
                notes.append(f"{file.name}: {found.note}")
                say(notes[-1])
            if out:
                files.write_overlay(out / f"{first}-{file.stem}.overlay.jpg", photo, own)
        if len(cuts) < first:
            cuts.append(files.Cut(file.name, "An unexpected error stopped it."))

    if positions and len(positions) != len(cuts):
        failures.add("--position-mm", f"{len(positions)} were given for {len(cuts)} cuts, so none is used.")
        positions = ()
    along = positions or [spacing_mm and round(index * spacing_mm, 6) for index in range(len(cuts))]
    rows = [files.record(number, *pair) for number, pair in enumerate(zip(cuts, along, strict=True), 1)]
    bar = summarise((cut.figures for cut in cuts if cut.figures), size, steel)
    if bar.cuts_measured and not size:
        say("For the loss, give the bar's nominal size with --nominal-mm or --size.")
    result = {
        "sections": [row for row in rows if "reason" not in row],
        "refused": [row for row in rows if "reason" in row],
        **vars(bar),
        "mass_loss_percent": mass_loss_percent,
        "nominal_mm": size and size.diameter_mm,
        "nominal_area_mm2": size and round(size.area_mm2, 2),
        "notes": notes,
        "model": finder.version,
    }
    if out:
        _write_table(out / "sections.csv", rows)
        (out / "sections.json").write_text(json.dumps(result) + "\n", encoding="utf-8")
        files.write_charts(out, cuts, along, size, bar, mass_loss_percent)
    for row in rows:  # Too long to print.
        row.pop("outline", None)
        row.pop("radial_loss_mm", None)
    click.echo(json.dumps(result))
    sys.exit(1 if failures.count else 0)


def _scale_of(
    file: Path, photo: "Photo", given: "Scale | None", two_points: tuple[float, ...] | None, height_mm: float
) -> "Scale | None":
    from ml.rebar import scales
    from ml.scale.marker import find_marker

    size, focal_length_px = (photo.width, photo.height), photo.metadata.focal_length_px
    scale = scales.from_ruler(two_points[:4], two_points[4], size) if two_points else given
    if scale := scale or find_marker(photo.pixels):
        return scales.at_the_face(scale, height_mm, focal_length_px, size)
    dpi = scales.stated_dpi(file, focal_length_px)
    advice = f"It states {dpi} dpi: if it is a flatbed scan, confirm that with --dpi {dpi}."
    advice = advice if dpi else "Give --mm-per-px, --dpi or --two-points."
    say(f"{file}: no scale, so no loss figure. {advice}")
    return None


def _write_table(file: Path, rows: list[dict[str, Any]]) -> None:
    from assets.spreadsheets import write
    from ml.rebar.section import FIGURE_NAMES

    header = ["cut", "position_mm", "photo", *FIGURE_NAMES, "reason"]
    with file.open("wb") as table:
        write(table, "csv", header, ([row.get(name) for name in header] for row in rows))
