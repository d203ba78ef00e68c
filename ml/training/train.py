"""From a recipe and a data folder to a model folder that the analysis can load."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import torch
from safetensors.torch import load_file
from torch import nn
from tqdm import tqdm

from ml.card import Card, Rule
from ml.catalogue import METHODS
from ml.engines import WEIGHTS_FILE
from ml.errors import InputError
from ml.kinds import NETWORK_KINDS, Kind
from ml.labels import Labelled
from ml.model import Model
from ml.networks.teacher import Teacher
from ml.pavement import training as pavement
from ml.rebar import training as rebar
from ml.training.crops import CropSampler, prepare
from ml.training.dataset import fitted_to, split, targets
from ml.training.export import export
from ml.training.filter_levels import choose_levels
from ml.training.loop import OnStep
from ml.training.quantise import quantise
from ml.training.recipe import Recipe
from ml.training.segmenting import fit
from ml.training.starting import starting_network
from ml.training.tuning import Scored, choose_rule

CALIBRATION_CROPS = 60
AS_PUBLISHED = Rule(threshold=0.5, weights=[0, 1, 0], min_confidence=0.5)  # SSD's confidence is its own.


def train(recipe: Recipe, data: Path, out: Path, device: str, start: Path | None = None) -> dict[str, Any]:
    """Train from the pretrained encoder, or from the model in `start`; return the validation figures."""
    method = METHODS[recipe.network]
    if recipe.task == "pavement":
        return pavement.train(recipe, data, out, device, start)
    if recipe.task == "rebar" and (len(method.tasks) == 1 or rebar.can_learn_from(data)):
        return rebar.train(recipe, data, out, device, start)
    training, validation = split(data, recipe)
    recipe = fitted_to(recipe, training)
    out.mkdir(parents=True, exist_ok=True)
    if method.builder is None:
        return choose_levels(recipe, validation, out)
    sampler = CropSampler(prepare(training, recipe.task, whole=recipe.whole), recipe)
    return finish(learn(sampler, out, torch.device(device), start), sampler, validation, out, device)


def learn(
    sampler: CropSampler, out: Path, device: torch.device, start: Path | None, on_step: OnStep | None = None
) -> nn.Module:
    recipe = sampler.recipe
    out.mkdir(parents=True, exist_ok=True)
    network, teacher = starting_network(recipe, start), None
    if recipe.teacher:
        untrained = Teacher(
            len(NETWORK_KINDS[recipe.task]), scenes=recipe.task == "areas", pretrained=recipe.pretrained
        )
        teacher = fit(untrained, sampler.for_teacher(), out / "teacher.pt", device)
    trained = fit(network, sampler, out / "checkpoint.pt", device, teacher, on_step).cpu()
    if start and recipe.start_share:
        before, after = load_file(start / WEIGHTS_FILE), trained.state_dict()
        trained.load_state_dict(
            {name: after[name].float().lerp(before[name].float(), recipe.start_share) for name in before}
        )
    return trained


def write_network(network: nn.Module, sampler: CropSampler, out: Path) -> str:
    """Write every file of the model but its card, and return a digest of the weights."""
    recipe = sampler.recipe
    digest = export(network, out, graph=METHODS[recipe.network].has_graph)
    if recipe.network == "cracks":  # The other shipped network sees too few pixels for its speed to matter.
        batches = (sampler.batch(step) for step in range(-(-CALIBRATION_CROPS // recipe.batch)))
        quantise(out, (crop for batch in batches for crop in batch.pixels))
    return digest


def finish(
    network: nn.Module, sampler: CropSampler, validation: list[Labelled], out: Path, device: str = "cpu"
) -> dict[str, Any]:
    """Export the network, and choose the rule for each kind that the validation pictures label."""
    recipe, method = sampler.recipe, METHODS[sampler.recipe.network]
    version = f"{recipe.network}-{write_network(network, sampler, out)}"
    card = Card(recipe.network, version, task=recipe.task, whole=recipe.whole)
    if recipe.network == "cracks":
        device = "cpu"  # Its rule must suit the 8-bit copy.
    kinds = [kind for kind in NETWORK_KINDS[recipe.task] if any(kind in each.kinds for each in validation)]
    if not kinds:
        raise InputError(f"No validation picture labels {NETWORK_KINDS[recipe.task][0].slug}.")
    if method.gives == "boxes":
        replace(card, rules={kind.slug: AS_PUBLISHED for kind in kinds}).write(out)
        return {"version": version}
    scored = score_validation(Model(out, None if device == "cpu" else device, card), validation)
    chosen = {kind.slug: choose_rule(kind, scored[kind]) for kind in kinds}
    replace(card, rules={slug: rule for slug, (rule, _) in chosen.items()}).write(out)
    return {"version": version, "validation": {slug: figures for slug, (_, figures) in chosen.items()}}


def score_validation(model: Model, validation: list[Labelled]) -> dict[Kind, list[Scored]]:
    scored: dict[Kind, list[Scored]] = {kind: [] for kind in Kind}
    for picture in tqdm(validation, "Validating", unit="picture"):
        pixels, label = picture.read()
        for kind, scores in model.score(pixels).items():
            if kind in picture.kinds:
                fitted = cv2.resize(label, scores.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
                (truth,), (known,) = targets(fitted, picture.kinds, (kind,))
                scored[kind].append(Scored(scores * known, truth))
    return scored
