"""Training a pavement classifier. Needs the `torch` extra."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ml.card import Card
from ml.engines import GRAPH_FILE, WEIGHTS_FILE
from ml.errors import InputError
from ml.pavement import examples, scoring
from ml.pavement.classifier import Classifier
from ml.pavement.examples import Example
from ml.pavement.kinds import KINDS
from ml.pavement.learning import fit
from ml.pavement.sampling import BROAD, EQUALISED, MOSTLY_REAL, Sampler
from ml.training.export import export
from ml.training.recipe import Recipe
from ml.training.starting import starting_network

LAST_SHARE = 0.375  # Of the steps: they also learn from the validation pictures, at a lower rate.


def train(recipe: Recipe, data: Path, out: Path, device: str, start: Path | None = None) -> dict[str, Any]:
    """The first stage, kept in `out/validated`, gives the threshold and the figures that are returned.

    Whole routes are held out for it, and they are too few to go without, so a last stage adds them.
    """
    is_shipped = recipe.network == "pavement"
    crops, frames = examples.crops(data, "train", by_mean=not is_shipped), examples.frames(data, "train")
    (own_crops, held_crops), (own_frames, held_frames) = map(_split, (crops, frames))
    if lacking := set(KINDS) - {crop.kind for crop in own_crops}:
        raise InputError(f"There are no training pictures of {', '.join(sorted(lacking))}.")
    network, first = starting_network(recipe, start), out / "validated"
    last = int(LAST_SHARE * recipe.steps)

    def stage(pictures: tuple[list[Example], list[Example]], steps: int, rate: float, folder: Path) -> Card:
        nonlocal network
        mix = (BROAD if folder == first else MOSTLY_REAL) if is_shipped else EQUALISED
        part = replace(recipe, steps=steps, minutes=recipe.minutes * steps / recipe.steps, learning_rate=rate)
        sampler = Sampler(*pictures, recipe.batch, mix, recipe.seed)
        network = fit(network, sampler, part, folder, torch.device(device))
        card = Card(recipe.network, "")
        return replace(card, version=f"{card.network}-{export(network, folder, graph=card.method.has_graph)}")

    card = stage((own_crops, own_frames), recipe.steps - last, recipe.learning_rate, first)
    card.write(first)
    on = None if device == "cpu" else device
    threshold = round(scoring.choose_threshold(Classifier(first, on), held_crops, held_frames), 3)
    replace(card, frame_threshold=threshold).write(first)
    figures = scoring.score(Classifier(first, on), held_crops, held_frames)
    if last:
        card = stage((crops, frames), last, recipe.learning_rate / 3, out)
    else:
        for file in filter(Path.exists, (first / GRAPH_FILE, first / WEIGHTS_FILE)):
            shutil.copy(file, out)
    replace(card, frame_threshold=threshold).write(out)
    return {"version": card.version, "validation": figures}


def _split(pictures: list[Example]) -> tuple[list[Example], list[Example]]:
    return [each for each in pictures if not each.is_validation], [e for e in pictures if e.is_validation]
