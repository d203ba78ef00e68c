"""How well a classifier types crops and whole frames, as `soffit pavement` would give them to it."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sklearn import metrics

from ml.arrays import Rgb
from ml.card import Card
from ml.pavement import examples, synthetic
from ml.pavement.classifier import Classifier
from ml.pavement.examples import Example
from ml.pavement.kinds import CRACKED, KINDS, NORMAL

SOUND_WINDOWS_FLAGGED = 0.04
THRESHOLD_LIMITS = (0.5, 0.85)  # Some road that is labelled sound has cracks, and would push it higher.


def score(classifier: Classifier, crops: list[Example], frames: list[Example]) -> dict[str, Any]:
    """A confusion matrix has a row for each true kind, and a last column for `no road`."""

    def typed(pictures: list[Example], cluttered: bool = False) -> list[tuple[Example, str | None]]:
        found = []
        for number, each in enumerate(pictures):
            pixels = _pixels(each, number if cluttered else None)
            found.append((each, classifier.classify(pixels, classifier.find_area(pixels)).kind))
        return found

    of_crops, of_frames = typed(crops), typed([frame for frame in frames if frame.kind])
    return {
        "kinds": KINDS,
        "crops": _figures(of_crops),
        "crops_by_source": {
            source: _figures([pair for pair in of_crops if pair[0].source == source])
            for source in sorted({crop.source for crop in crops})
        },
        "crops_with_synthetic_clutter": _figures(typed(crops, cluttered=True)),
        "frames": _figures(of_frames),
    }


def evaluate(folder: Path, data: Path, device: str | None) -> dict[str, Any]:
    classifier = Classifier(folder, device)
    crops = examples.crops(data, "test", by_mean=Card.read(folder).network != "pavement")
    return {"version": classifier.version, **score(classifier, crops, examples.frames(data, "test"))}


def choose_threshold(classifier: Classifier, crops: list[Example], frames: list[Example]) -> float:
    """The chance of cracks that few windows of sound road reach. Sound frames alone are too few to say."""
    chances = [
        window.cracked
        for each in crops + frames
        if each.kind == NORMAL
        for window in classifier.classify(_pixels(each), classifier.find_area(_pixels(each))).windows
        if window.is_road
    ]
    return float(np.clip(np.quantile(chances or [0.5], 1 - SOUND_WINDOWS_FLAGGED), *THRESHOLD_LIMITS))


def _pixels(example: Example, clutter_seed: int | None = None) -> Rgb:
    grey = example.grey
    if clutter_seed is not None:
        square = cv2.resize(grey, (max(grey.shape),) * 2).astype(np.float32)
        grey = (
            synthetic.add_clutter(np.random.default_rng(clutter_seed), square).clip(0, 255).astype(np.uint8)
        )
    return cv2.merge([grey] * 3)


def _figures(typed: list[tuple[Example, str | None]]) -> dict[str, Any] | None:
    if not typed:
        return None
    columns = [*KINDS, None]
    truth, answers = np.array([(columns.index(each.kind), columns.index(kind)) for each, kind in typed]).T
    confusion = metrics.confusion_matrix(truth, answers, labels=range(len(columns)))[:-1]
    recall = metrics.recall_score(truth, answers, labels=np.unique(truth), average="macro")
    counts, cracked = confusion.sum(axis=1), len(CRACKED)
    return {
        "pictures": len(typed),
        "accuracy": round(float(metrics.accuracy_score(truth, answers)), 3),
        "balanced_accuracy": round(float(recall), 3),
        "cracked_found": [int(confusion[:cracked, :cracked].sum()), int(counts[:cracked].sum())],
        "sound_flagged": [int(confusion[cracked, :cracked].sum()), int(counts[cracked])],
        "confusion": confusion.tolist(),
    }
