"""Training the pavement classifier, and scoring it. Training needs the `torch` extra."""

import json
import shutil
from pathlib import Path
from typing import Any

from ml.engines import GRAPH_FILE, WEIGHTS_FILE
from ml.errors import InputError
from ml.model import CARD_FILE
from ml.pavement import examples, scoring
from ml.pavement.classifier import Classifier
from ml.pavement.examples import Example
from ml.pavement.kinds import KINDS
from ml.pavement.sampling import BROAD, MOSTLY_REAL, Sampler

STEPS, BATCH, LEARNING_RATE = 2240, 16, 2e-3
LAST_SHARE = 0.375  # Of the steps: they also learn from the validation pictures, at a lower rate.


def train(data: Path, out: Path, steps: int | None, device: str) -> dict[str, Any]:
    """The first stage, kept in `out/validated`, gives the threshold and the figures that are returned.

    Whole routes are held out for it, and they are too few to go without, so a last stage adds them.
    """
    import torch

    from ml.networks import build
    from ml.pavement.learning import Schedule, fit
    from ml.training.export import export

    crops, frames = examples.crops(data, "train"), examples.frames(data, "train")
    (own_crops, held_crops), (own_frames, held_frames) = map(_split, (crops, frames))
    if lacking := set(KINDS) - {crop.kind for crop in own_crops}:
        raise InputError(f"There are no training pictures of {', '.join(sorted(lacking))}.")
    total = steps or STEPS
    last = int(LAST_SHARE * total)
    torch.manual_seed(0)
    network = build("pavement", pretrained=True)
    first, where = out / "validated", torch.device(device)
    sampler = Sampler(own_crops, own_frames, BATCH, BROAD)
    network = fit(network, sampler, Schedule(total - last, LEARNING_RATE), first, where)
    digest = export(network, first)
    _write_card(first, digest, 0.5)
    threshold = scoring.choose_threshold(Classifier(first), held_crops, held_frames)
    _write_card(first, digest, threshold)
    figures = scoring.score(Classifier(first), held_crops, held_frames)
    if last:
        sampler, schedule = Sampler(crops, frames, BATCH, MOSTLY_REAL), Schedule(last, LEARNING_RATE / 3)
        digest = export(fit(network, sampler, schedule, out, where), out)
    else:
        for name in (GRAPH_FILE, WEIGHTS_FILE):
            shutil.copy(first / name, out)
    return {"version": _write_card(out, digest, threshold), "validation": figures}


def evaluate(folder: Path, data: Path, device: str | None) -> dict[str, Any]:
    classifier = Classifier(folder, device)
    figures = scoring.score(classifier, examples.crops(data, "test"), examples.frames(data, "test"))
    return {"version": classifier.version, **figures}


def _split(pictures: list[Example]) -> tuple[list[Example], list[Example]]:
    return [each for each in pictures if not each.is_validation], [e for e in pictures if e.is_validation]


def _write_card(folder: Path, digest: str, threshold: float) -> str:
    version = f"pavement-{digest}"
    card = {"network": "pavement", "version": version, "frame_threshold": round(threshold, 3)}
    (folder / CARD_FILE).write_text(json.dumps(card, indent=2) + "\n", encoding="utf-8")
    return version
