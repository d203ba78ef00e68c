"""Scoring a model on a folder of labelled pictures, at the rule that it ships with."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from ml.errors import InputError
from ml.kinds import Kind
from ml.labels import labelled_in
from ml.model import Model
from ml.training import metrics
from ml.training.dataset import targets

CONFIDENCE_BANDS = ((0.0, 0.7), (0.7, 0.85), (0.85, 1.0))


def evaluate(model: Model, data: Path) -> dict[str, Any]:
    """`data` holds `images` and `masks`, or sources that each have a `test` folder of those."""
    pictures = (
        labelled_in(data)
        or labelled_in(data / "test")
        or [
            picture
            for folder in sorted(data.glob("*/test"))
            for picture in labelled_in(folder, folder.parent.name)
        ]
    )
    counts: dict[Kind, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    verdicts: dict[Kind, list[tuple[float | None, bool]]] = defaultdict(list)
    for picture in tqdm(pictures, "Scoring", unit="picture"):
        pixels, label = picture.read()
        for kind, found in model.detect(pixels).items():
            if kind not in picture.kinds:
                continue
            (truth,), (known,) = targets(label, picture.kinds, (kind,))
            predicted = _resized(found.mask, label.shape) & known
            count = metrics.overlap(truth, predicted)
            if kind == Kind.CRACK:
                count.update(metrics.line_overlap(truth, predicted))
            for source in {"all", picture.source or "all"}:
                counts[kind][source].update(count)
            right = metrics.is_right(kind, _resized(truth, found.mask.shape), found.regions)
            verdicts[kind] += zip(found.confidences, right, strict=True)
    if not counts:
        raise InputError(f"{data} has no `images` and `masks` that label what this model finds.")
    figures = {
        kind.slug: {
            **{source: metrics.summarise(count) for source, count in sorted(sources.items())},
            "confidence": _reliability(verdicts[kind]),
        }
        for kind, sources in counts.items()
    }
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
