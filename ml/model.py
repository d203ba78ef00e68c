"""A trained model: its network, and the rule that turns each kind's scores into instances."""

import math
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import cv2
import numpy as np

from ml.arrays import Plane, Rgb, Values
from ml.card import SHIPPED, Card, Rule
from ml.kinds import NETWORK_KINDS, Kind
from ml.measuring.regions import Region, split
from ml.pyramid import crack_scores
from ml.scoring import SCENE_SIDE_PX, context_scores, logit_of, native_scores, score_of

__all__ = ["SHIPPED", "Card", "Detection", "Model", "Rule", "task_in"]

CRACK_GAP_PX = 16  # Pieces of crack this close together are one finding.
MIN_CRACK_PX = 150  # Of mask: about 25 pixels of length.
MIN_AREA_SHARE = 0.0005  # Of the scene.
AREA_DETAIL = 3  # Areas are outlined at up to this many times the network's working size.


def task_in(folder: Path) -> str:
    return Card.read(folder).task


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
    def __init__(self, folder: Path, device: str | None = None, card: Card | None = None) -> None:
        """`card` stands for the folder's own, while that is yet to be written."""
        self.card = card or Card.read(folder, *NETWORK_KINDS)
        self.kinds = [kind for kind in NETWORK_KINDS[self.card.task] if kind.slug in self.card.rules]
        self._engine = self.card.engine(folder, device) if self.card.method.builder else None

    def detect(self, pixels: Rgb) -> dict[Kind, Detection]:
        scores = self.score(pixels)
        return {kind: apply_rule(kind, scores[kind], self.card.rules[kind.slug]) for kind in self.kinds}

    def score(self, pixels: Rgb) -> dict[Kind, Plane]:
        card, engine = self.card, self._engine
        if engine is None:
            from ml.filters import marked

            return {Kind.CRACK: marked(card.network, pixels, **card.settings) * np.uint8(255)}
        if card.network == "cracks":
            return {Kind.CRACK: crack_scores(engine, pixels)}
        if card.task == "cracks" and not card.whole:
            return {Kind.CRACK: native_scores(engine, pixels, card.method)}
        planes, size = context_scores(engine, pixels), np.array(pixels.shape[:2])
        if card.task == "areas":
            size = np.minimum(size, AREA_DETAIL * np.array(planes[0].shape))
        kinds = NETWORK_KINDS[card.task]
        return {
            kind: cv2.resize(plane, size[::-1].tolist()) for kind, plane in zip(kinds, planes, strict=True)
        }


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
