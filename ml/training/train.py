"""From a recipe and a data folder to a model folder that the analysis can load."""

from pathlib import Path
from typing import Any

import cv2
import torch
from safetensors.torch import load_file
from torch import nn
from tqdm import tqdm

from ml.engines import WEIGHTS_FILE, Engine, OnnxEngine
from ml.errors import InputError
from ml.kinds import NETWORK_KINDS, Kind
from ml.labels import Labelled
from ml.model import Card, score
from ml.networks import build
from ml.networks.teacher import Teacher
from ml.training.crops import CropSampler, prepare
from ml.training.dataset import split, targets
from ml.training.export import export
from ml.training.quantise import quantise
from ml.training.recipe import Recipe
from ml.training.segmenting import fit
from ml.training.tuning import Scored, choose_rule

CALIBRATION_BATCHES = 6


def train(recipe: Recipe, data: Path, out: Path, device: str, start: Path | None = None) -> dict[str, Any]:
    """Train from the pretrained encoder, or from the model in `start`; return the validation figures."""
    training, validation = split(data, recipe)
    if start and Card.read(start).network != recipe.network:
        raise InputError(f"{start} does not hold a {recipe.network} network.")
    sampler = CropSampler(prepare(training, recipe.network), recipe)
    return finish(learn(sampler, out, torch.device(device), start), sampler, validation, out)


def learn(sampler: CropSampler, out: Path, device: torch.device, start: Path | None) -> nn.Module:
    recipe = sampler.recipe
    out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(recipe.seed)
    network = build(recipe.network, pretrained=start is None)
    if start:
        network.load_state_dict(load_file(start / WEIGHTS_FILE))
    teacher = None
    if recipe.teacher:
        untrained = Teacher(
            len(NETWORK_KINDS[recipe.network]), scenes=recipe.network == "areas", pretrained=True
        )
        teacher = fit(untrained, sampler.for_teacher(), out / "teacher.pt", device)
    trained = fit(network, sampler, out / "checkpoint.pt", device, teacher).cpu()
    if start and recipe.start_share:
        before, after = load_file(start / WEIGHTS_FILE), trained.state_dict()
        trained.load_state_dict(
            {name: after[name].float().lerp(before[name].float(), recipe.start_share) for name in before}
        )
    return trained


def finish(network: nn.Module, sampler: CropSampler, validation: list[Labelled], out: Path) -> dict[str, Any]:
    recipe, digest = sampler.recipe, export(network, out)
    if recipe.network == "cracks":  # The other network sees too few pixels for its speed to matter.
        quantise(out, (crop for step in range(CALIBRATION_BATCHES) for crop in sampler.batch(step).pixels))
    chosen = {
        kind.slug: choose_rule(kind, pictures)
        for kind, pictures in score_validation(OnnxEngine(out), recipe.network, validation).items()
    }
    card = Card(recipe.network, f"{recipe.network}-{digest}", {k: rule for k, (rule, _) in chosen.items()})
    card.write(out)
    return {"version": card.version, "validation": {k: figures for k, (_, figures) in chosen.items()}}


def score_validation(engine: Engine, network: str, validation: list[Labelled]) -> dict[Kind, list[Scored]]:
    scored: dict[Kind, list[Scored]] = {kind: [] for kind in NETWORK_KINDS[network]}
    for picture in tqdm(validation, "Validating", unit="picture"):
        pixels, label = picture.read()
        for kind, scores in score(engine, network, pixels).items():
            if kind in picture.kinds:
                fitted = cv2.resize(label, scores.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
                (truth,), (known,) = targets(fitted, picture.kinds, (kind,))
                scored[kind].append(Scored(scores * known, truth))
    if unlabelled := [kind.slug for kind, pictures in scored.items() if not pictures]:
        raise InputError(f"No validation picture labels {unlabelled[0]}.")
    return scored
