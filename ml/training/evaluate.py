"""Scoring a model on a folder of labelled pictures, at the rule that it ships with."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from ml.errors import InputError
from ml.kinds import Kind
from ml.labels import halves
from ml.measuring.regions import split
from ml.model import CRACK_GAP_PX, Model
from ml.training import metrics
from ml.training.dataset import pictures_in, targets
from ml.training.published_metrics import Matches, of_pixels

TASK_FOLDERS = {"cracks": "cracks", "areas": "defects"}  # In a folder with the data of every task.
CONFIDENCE_BANDS = ((0.0, 0.7), (0.7, 0.85), (0.85, 1.0))


def evaluate(model: Model, data: Path) -> dict[str, Any]:
    """On the test splits in `data`, or on all of it if it has no splits."""
    data = folder if (folder := data / TASK_FOLDERS[model.card.task]).is_dir() else data
    training, _, tests = halves(data)
    if not tests and training != [data]:
        raise InputError(f"{data} has no test split. To score another split, give its own folder.")
    pictures = pictures_in(data, tests or training)
    is_boxes = model.card.method.gives == "boxes"
    matches: dict[Kind, Matches] = defaultdict(Matches)
    counts: dict[Kind, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    verdicts: dict[Kind, list[tuple[float | None, bool]]] = defaultdict(list)
    for picture in tqdm(pictures, "Scoring", unit="picture"):
        if picture.kinds.isdisjoint(model.kinds):
            continue
        pixels, label = picture.read()
        for kind, found in model.detect(pixels).items():
            if kind not in picture.kinds:
                continue
            (truth,), (known,) = targets(label, picture.kinds, (kind,))
            small = _resized(truth, found.mask.shape)
            objects = split(small, CRACK_GAP_PX if kind == Kind.CRACK else 1)
            matches[kind].add(small.shape, objects, list(zip(found.regions, found.confidences, strict=True)))
            if picture.boxes_only or is_boxes:  # A box says nothing of any one pixel.
                continue
            predicted = _resized(found.mask, label.shape) & known
            count = metrics.overlap(truth, predicted)
            if kind == Kind.CRACK:
                count.update(metrics.line_overlap(truth, predicted))
            for source in {"all", picture.source or "all"}:
                counts[kind][source].update(count)
            right = metrics.is_right(kind, small, found.regions)
            verdicts[kind] += zip(found.confidences, right, strict=True)
    if not matches:
        raise InputError(f"{data} has no pictures that label what this model finds.")
    figures: dict[str, dict[str, Any]] = {}
    for kind, matched in matches.items():
        own = figures[kind.slug] = {"boxes": matched.precisions(of_masks=False)}
        if counts[kind]:
            own |= {
                name: metrics.summarise(each) | of_pixels(each) for name, each in sorted(counts[kind].items())
            }
            own |= {"masks": matched.precisions(of_masks=True), "confidence": _reliability(verdicts[kind])}
    return {"model": model.card.version, **figures}


def _resized(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(mask.view(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0


def _reliability(verdicts: list[tuple[float | None, bool]]) -> list[dict[str, float]]:
    """For each band of confidence: how many findings, what they claimed, and how many were right."""
    table = np.array(verdicts, np.float64).reshape(-1, 2)
    bands = (table[(low <= table[:, 0]) & (table[:, 0] < high)] for low, high in CONFIDENCE_BANDS)
    return [
        {
            "findings": len(band),
            "confidence": round(band[:, 0].mean(), 2),
            "right": round(band[:, 1].mean(), 2),
        }
        for band in bands
        if len(band)
    ]
