"""A trained model: its network, and the rule that turns each kind's scores into instances."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ml.arrays import Plane, Rgb, Values
from ml.engines import Engine, OnnxEngine, TorchEngine
from ml.errors import InputError
from ml.kinds import NETWORK_KINDS, Kind
from ml.measuring.regions import Region, split
from ml.pyramid import crack_scores
from ml.scoring import SCENE_SIDE_PX, context_scores, logit_of, score_of

SHIPPED = Path(__file__).with_name("weights")
CARD_FILE = "model.json"
CRACK_GAP_PX = 16  # Pieces of crack this close together are one finding.
MIN_CRACK_PX = 150  # Of mask: about 25 pixels of length.
MIN_AREA_SHARE = 0.0005  # Of the scene.
AREA_DETAIL = 3  # Areas are outlined at up to this many times the network's working size.


@dataclass(frozen=True)
class Rule:
    threshold: float  # The chance above which a pixel belongs to an instance.
    weights: list[float]  # Of a logistic regression on `evidence`, which gives the confidence.
    min_confidence: float

    def confidence(self, evidence: Values) -> Values:
        return np.asarray(1 / (1 + np.exp(-evidence @ self.weights)))


@dataclass(frozen=True)
class Card:
    network: str
    version: str
    rules: dict[str, Rule]

    @classmethod
    def read(cls, folder: Path) -> "Card":
        with card_in(folder) as fields:
            rules = {kind: Rule(**rule) for kind, rule in fields["rules"].items()}
            return cls(fields["network"], fields["version"], rules)

    def write(self, folder: Path) -> None:
        (folder / CARD_FILE).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")


@contextmanager
def card_in(folder: Path, of: str = "model") -> Iterator[dict[str, Any]]:
    try:
        yield json.loads((folder / CARD_FILE).read_text(encoding="utf-8"))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} is not a {of} folder: {error}") from error


def network_in(folder: Path) -> str:
    with card_in(folder) as fields:
        return str(fields["network"])


@dataclass(frozen=True)
class Detection:
    """The instances of one kind. For areas, the mask is smaller than a large photo."""

    mask: Plane
    regions: list[Region]
    confidences: list[float | None]

    @classmethod
    def of(cls, shape: tuple[int, ...], found: list[tuple[Region, float | None]]) -> "Detection":
        mask = np.zeros(shape, bool)
        for region, _ in found:
            mask[region.ys, region.xs] = True
        return cls(mask, [region for region, _ in found], [confidence for _, confidence in found])

    def only(self, wanted: list[bool]) -> "Detection":
        if all(wanted):
            return self
        return self.of(
            self.mask.shape, list(compress(zip(self.regions, self.confidences, strict=True), wanted))
        )


class Model:
    def __init__(self, folder: Path, device: str | None = None) -> None:
        """With a `device` the network runs on PyTorch, and otherwise on ONNX Runtime."""
        self.card = Card.read(folder)
        self.engine: Engine = TorchEngine(folder, self.card.network, device) if device else OnnxEngine(folder)

    def detect(self, pixels: Rgb) -> dict[Kind, Detection]:
        return {
            kind: apply_rule(kind, scores, self.card.rules[kind.slug])
            for kind, scores in score(self.engine, self.card.network, pixels).items()
        }


def score(engine: Engine, network: str, pixels: Rgb) -> dict[Kind, Plane]:
    if network == "cracks":
        return {Kind.CRACK: crack_scores(engine, pixels)}
    planes = context_scores(engine, pixels)
    size = np.minimum(pixels.shape[:2], AREA_DETAIL * np.array(planes[0].shape))[::-1].tolist()
    return {kind: cv2.resize(plane, size) for kind, plane in zip(NETWORK_KINDS[network], planes, strict=True)}


def candidates(kind: Kind, scores: Plane, threshold: float) -> tuple[list[Region], Values]:
    """The regions above a threshold, and for each a row of evidence: 1, its mean logit, its log size."""
    if kind == Kind.CRACK:
        cell_px, least = CRACK_GAP_PX, float(MIN_CRACK_PX)
    else:
        cell_px, least = 1, MIN_AREA_SHARE * min(scores.size, (AREA_DETAIL * SCENE_SIDE_PX[1]) ** 2)
    regions = [region for region in split(scores > score_of(threshold), cell_px) if len(region.ys) >= least]
    evidence = [
        (1, logit_of(scores[region.ys, region.xs].mean()), math.log(len(region.ys) / least))
        for region in regions
    ]
    return regions, np.array(evidence).reshape(-1, 3)


def apply_rule(kind: Kind, scores: Plane, rule: Rule) -> Detection:
    regions, evidence = candidates(kind, scores, rule.threshold)
    rated = zip(regions, rule.confidence(evidence).tolist(), strict=True)
    return Detection.of(
        scores.shape,
        [(region, min(round(chance, 2), 0.99)) for region, chance in rated if chance >= rule.min_confidence],
    )
