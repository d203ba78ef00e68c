"""`soffit train` and `soffit evaluate`."""

import json
from dataclasses import replace
from pathlib import Path

import click

from soffit.cli.analyze import FOLDER


@click.command()
@click.argument("recipe")
@click.option("--data", required=True, type=FOLDER, help="The folder that holds the recipe's sources.")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Model folder.")
@click.option("--steps", type=click.IntRange(min=1), help="Instead of the recipe's number.")
@click.option("--start", type=FOLDER, help="Start from this model, not from the pretrained encoder.")
@click.option("--device", default="cpu", show_default=True)
def train(recipe: str, data: Path, out: Path, steps: int | None, start: Path | None, device: str) -> None:
    """Train RECIPE: cracks, areas or a .toml file. Run it again to resume."""
    from ml.engines import require_torch

    require_torch(device)
    from ml.training.recipe import load_recipe
    from ml.training.train import train as run

    chosen = load_recipe(recipe)
    click.echo(json.dumps(run(replace(chosen, steps=steps or chosen.steps), data, out, device, start)))


@click.command()
@click.argument("model")
@click.option("--data", required=True, type=FOLDER, help="A folder with `images` and `masks`.")
@click.option("--device", help="Run on PyTorch with this device instead of ONNX Runtime.")
def evaluate(model: str, data: Path, device: str | None) -> None:
    """Score MODEL: cracks, areas or a folder from `soffit train`."""
    from ml.kinds import NETWORK_KINDS
    from ml.model import SHIPPED, Model
    from ml.training.evaluate import evaluate as run

    folder = SHIPPED / model if model in NETWORK_KINDS else Path(model)
    click.echo(json.dumps(run(Model(folder, device), data)))
