"""`soffit compare`: what changed between two photos of one surface, with no database."""

import json
import sys
from pathlib import Path

import click

from soffit.cli.analyze import FOLDER
from soffit.cli.batch import Failures, say

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("before", type=FILE)
@click.argument("after", type=FILE)
@click.option("--mm-per-px", type=float, help="The scale of BEFORE.")
@click.option(
    "--picture", "--out", type=FILE, help="Write both, aligned and side by side, to a .jpg or .png."
)
@click.option("--model", "models", type=FOLDER, multiple=True, help="A model from `soffit train`.")
@click.option("--device", help="Run on PyTorch with this device (cpu, cuda) instead of ONNX Runtime.")
def compare(
    before: Path,
    after: Path,
    mm_per_px: float | None,
    picture: Path | None,
    models: tuple[Path, ...],
    device: str | None,
) -> None:
    """Say whether two photos show the same place, and which defects are new, grown or repaired."""
    from PIL import Image

    from ml.analysis import Analyser
    from ml.photo import read_photo
    from ml.scale.sources import given
    from ml.tracking.features import describe
    from ml.tracking.outcome import Outcome
    from ml.tracking.registering import NotTheSamePlace, register

    if picture and picture.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise click.BadParameter("It must end in .jpg or .png.", param_hint="--picture")
    if picture and picture.resolve() in (before.resolve(), after.resolve()):
        raise click.BadParameter("It would overwrite one of the photos.", param_hint="--picture")
    scale = None if mm_per_px is None else given(mm_per_px)
    failures, photos = Failures(), []
    for file in (before, after):
        with failures.of(file):
            photos.append(read_photo(file))
    if failures.count:
        sys.exit(1)
    earlier, later = photos
    try:
        alignment = register(earlier, later, describe(earlier), describe(later))
    except NotTheSamePlace as refusal:
        click.echo(json.dumps({"same_place": False, "reason": str(refusal), "changes": []}))
        return
    analyser = Analyser(device, models)
    results = analyser.analyse(earlier), analyser.analyse(later)
    for file, result in zip((before, after), results, strict=True):
        if not result.quality.usable:
            say(f"{file}: not usable, so it cannot show that a defect is absent. {result.quality.advice}")
    outcome = Outcome((earlier, later), results, alignment)
    click.echo(json.dumps(outcome.as_json(scale)))
    if picture:
        with failures.of(picture):
            picture.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(outcome.picture()).save(picture, quality=90)
    sys.exit(1 if failures.count else 0)
