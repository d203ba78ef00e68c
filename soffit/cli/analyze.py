"""`soffit analyze`: photos to JSON, masks and overlays, with no database."""

import json
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click
from tqdm import tqdm

from soffit.cli.batch import Failures, photo_files, say

if TYPE_CHECKING:
    from ml.quality import Quality

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Output folder.")
@click.option("--mm-per-px", type=float, help="The scale of every photo.")
@click.option("--distance-m", type=float, help="Scale from the camera's distance to the surface.")
@click.option(
    "--two-points", type=float, nargs=5, metavar="X1 Y1 X2 Y2 MM", help="Scale from a known length."
)
@click.option("--masks", type=FOLDER, help="Measure the NAME.png masks in this folder instead of detecting.")
@click.option("--no-overlay", is_flag=True, help="Do not write NAME.overlay.jpg.")
@click.option("--model", "models", type=FOLDER, multiple=True, help="A model from `soffit train`.")
@click.option("--device", help="Run on PyTorch with this device (cpu, cuda) instead of ONNX Runtime.")
@click.option("--jobs", type=click.IntRange(min=1), help="Photos at once. By default, one for each core.")
def analyze(
    paths: tuple[Path, ...],
    out: Path,
    mm_per_px: float | None,
    distance_m: float | None,
    two_points: tuple[float, ...] | None,
    masks: Path | None,
    no_overlay: bool,
    models: tuple[Path, ...],
    device: str | None,
    jobs: int | None,
) -> None:
    """Find and measure the defects in photos, or in folders of them."""
    from ml.analysis import Analyser, measure_given
    from ml.engines import available_cores, share_cores
    from ml.files import remove_outputs, write_outputs
    from ml.masks import read_mask
    from ml.photo import read_photo
    from ml.scale import sources
    from soffit.cli.parallel import Room, started

    if [mm_per_px, distance_m, two_points].count(None) < 2:
        raise click.UsageError("Give only one of --mm-per-px, --distance-m and --two-points.")
    given = None if mm_per_px is None else sources.given(mm_per_px)
    if masks and masks.resolve() == out.resolve() and any(masks.glob("*.mask.png")):
        raise click.UsageError("--out would overwrite the masks in --masks. Use another folder.")
    files = photo_files(paths)
    jobs = min(jobs or available_cores(), len(files))
    share_cores(jobs)
    analyser = None if masks else Analyser(device, models)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise click.FileError(str(out), error.strerror) from error

    def analyse(file: Path, name: str) -> tuple[int, "Quality"]:
        remove_outputs(out / name)
        with room.for_picture(file):
            photo, scale = read_photo(file), given
            if distance_m is not None:
                scale = sources.from_distance(distance_m, photo.metadata.focal_length_px)
            elif two_points:
                scale = sources.from_two_points(two_points[:4], two_points[4], (photo.width, photo.height))
            if analyser:
                result = analyser.analyse(photo)
            else:
                assert masks is not None
                result = measure_given(photo, read_mask(_mask_of(file, masks), photo.pixels.shape[:2]))
            write_outputs(out / name, file.name, photo, result, scale or result.scale, overlay=not no_overlay)
            return len(result.findings), result.quality

    failures, findings, unusable, room = Failures(), 0, 0, Room()
    with closing(started(analyse, zip(files, _output_names(files), strict=True), jobs)) as outcomes:
        for file, outcome in zip(tqdm(files, "Analysing", unit="photo"), outcomes, strict=True):
            with failures.of(file):
                count, quality = outcome.result()
                findings += count
                if not quality.usable:
                    unusable += 1
                    say(f"{file}: not usable. {quality.advice}")
    analysed = len(files) - failures.count
    click.echo(
        json.dumps(
            {"analysed": analysed, "unusable": unusable, "failed": failures.count, "findings": findings}
        )
    )
    sys.exit(1 if failures.count else 0)


def _mask_of(file: Path, masks: Path) -> Path:
    """`NAME.png`, or else Soffit's own `NAME.mask.png`, which someone may have corrected."""
    plain, own = (masks / f"{file.stem}{ending}" for ending in (".png", ".mask.png"))
    return own if own.exists() and not plain.exists() else plain


def _output_names(files: list[Path]) -> list[str]:
    """Each file's stem. Cameras reuse names from folder to folder, so repeats are numbered."""
    taken = {file.stem.casefold() for file in files}
    seen: Counter[str] = Counter()
    names = []
    for file in files:
        name, key = file.stem, file.stem.casefold()
        seen[key] += 1
        if seen[key] > 1:
            while (name := f"{file.stem}-{seen[key]}").casefold() in taken:
                seen[key] += 1
            taken.add(name.casefold())
            say(f"{file}: another photo has this name, so its results are named {name}.")
        names.append(name)
    return names
