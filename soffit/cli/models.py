"""`soffit train` and `soffit evaluate`."""

import json
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import click

from soffit.cli.analyze import FOLDER

OWN_TRAINING = ("rebar", "pavement")  # The other networks learn from folders of masks, by a recipe.


@click.command()
@click.argument("recipe")
@click.option("--data", required=True, type=FOLDER, help="The folder that holds the recipe's sources.")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Model folder.")
@click.option("--steps", type=click.IntRange(min=1), help="Instead of the recipe's number.")
@click.option("--start", type=FOLDER, help="Start from this model, not from the pretrained encoder.")
@click.option("--device", default="cpu", show_default=True)
def train(recipe: str, data: Path, out: Path, steps: int | None, start: Path | None, device: str) -> None:
    """Train RECIPE: cracks, areas, rebar, pavement or a .toml file. Run it again to resume."""
    from ml.engines import require_torch

    require_torch(device)
    if recipe in OWN_TRAINING:
        if start:
            raise click.UsageError(f"The {recipe} network always starts from its pretrained encoder.")
        click.echo(json.dumps(import_module(f"ml.{recipe}.training").train(data, out, steps, device)))
        return
    from ml.training.recipe import load_recipe
    from ml.training.train import train as run

    chosen = load_recipe(recipe)
    click.echo(json.dumps(run(replace(chosen, steps=steps or chosen.steps), data, out, device, start)))


@click.command()
@click.argument("model")
@click.option("--data", required=True, type=FOLDER, help="A folder with `images` and `masks`.")
@click.option("--device", help="Run on PyTorch with this device instead of ONNX Runtime.")
def evaluate(model: str, data: Path, device: str | None) -> None:
    """Score MODEL: cracks, areas, rebar, pavement or a folder from `soffit train`."""
    from ml.kinds import NETWORK_KINDS
    from ml.model import SHIPPED, Model, network_in
    from ml.training.evaluate import evaluate as run

    folder = SHIPPED / model if model in (*NETWORK_KINDS, *OWN_TRAINING) else Path(model)
    if (network := network_in(folder)) in OWN_TRAINING:
        click.echo(json.dumps(import_module(f"ml.{network}.training").evaluate(folder, data, device)))
    else:
        click.echo(json.dumps(run(Model(folder, device), data)))
