"""`soffit train` and `soffit evaluate`."""

import json
from importlib import import_module
from pathlib import Path

import click

from soffit.cli.analyze import FOLDER


@click.command()
@click.argument("recipe")
@click.option("--data", required=True, type=FOLDER, help="Labelled pictures, or the recipe's sources.")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Model folder.")
@click.option("--steps", type=click.IntRange(min=1), help="Instead of the recipe's number.")
@click.option("--minutes", type=click.FloatRange(0, min_open=True), help="Fit the run into this time.")
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change the recipe, in TOML.")
@click.option("--start", type=FOLDER, help="Start from this model, not from the pretrained encoder.")
@click.option("--device", default="cpu", show_default=True)
def train(
    recipe: str,
    data: Path,
    out: Path,
    steps: int | None,
    minutes: float | None,
    changes: tuple[str, ...],
    start: Path | None,
    device: str,
) -> None:
    """Train RECIPE. Run it again to resume.

    \b
    Shipped:    cracks, areas, rebar, pavement
    Published:  ssd, mask-rcnn, fcn, unet, googlenet, m-unet
    Baselines:  googlenet-plain, fcn-8s, segnet, canny, sobel, prewitt, otsu, adaptive
    Your own:   a .toml file
    """
    from ml.engines import require_torch
    from ml.training.recipe import load_recipe

    chosen = load_recipe(recipe, changes).lasting(steps, minutes)
    require_torch(device)
    from ml.training.train import train as run

    click.echo(json.dumps(run(chosen, data, out, device, start)))


@click.command()
@click.argument("model")
@click.option("--data", required=True, type=FOLDER, help="Labelled pictures. Only a test split is read.")
@click.option("--device", help="Run on PyTorch with this device instead of ONNX Runtime.")
def evaluate(model: str, data: Path, device: str | None) -> None:
    """Score MODEL: cracks, areas, rebar, pavement or a folder from `soffit train`."""
    from ml.catalogue import SHIPPED_NETWORKS
    from ml.engines import require_torch
    from ml.model import SHIPPED, Model, task_in

    require_torch(device or "cpu")  # The libraries that score come with it.
    from ml.training.evaluate import evaluate as run

    folder = SHIPPED / model if model in SHIPPED_NETWORKS else Path(model)
    if (task := task_in(folder)) in ("rebar", "pavement"):
        click.echo(json.dumps(import_module(f"ml.{task}.scoring").evaluate(folder, data, device)))
    else:
        click.echo(json.dumps(run(Model(folder, device), data)))
