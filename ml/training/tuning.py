"""Choosing a kind's rule on the validation pictures: its threshold, confidence and cut-off."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from skimage.morphology import skeletonize

from ml.arrays import Plane, Values
from ml.kinds import Kind
from ml.model import Detection, Rule, candidates
from ml.training.metrics import TOLERANCE_PX, count, is_right, widen

THRESHOLDS = (0.15, 0.2, 0.3, 0.4, 0.5, 0.6)
MIN_CONFIDENCES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
FALSE_ALARM_COST = 0.2  # Overlap that we give up to keep every sound picture clear.


@dataclass(frozen=True)
class Scored:
    """One validation picture: the network's scores and the labels, at the same size."""

    scores: Plane
    truth: Plane


def choose_rule(kind: Kind, pictures: list[Scored]) -> tuple[Rule, dict[str, float]]:
    """The rule with the best overlap less false alarms, and those two figures."""
    truths = [skeletonize(p.truth) if kind == Kind.CRACK else p.truth for p in pictures]
    marked = sum(map(count, truths))
    sound = np.array([not truth.any() for truth in truths])
    trials = []
    for threshold in THRESHOLDS:
        rows = [_instances(kind, p, truth, threshold) for p, truth in zip(pictures, truths, strict=True)]
        picture = np.repeat(np.arange(len(rows)), [len(each) for each in rows])
        table = np.concatenate(rows)
        evidence, (right, found, invented) = table[:, :3], table[:, 3:].T
        weights = _fit_logistic(evidence, right)
        for least in MIN_CONFIDENCES:
            rule = Rule(threshold, weights, least)
            shown = rule.confidence(evidence) >= least
            figures = {
                "overlap": float(found[shown].sum() / max(1, marked + invented[shown].sum())),
                "false_alarms": float(sound[np.unique(picture[shown])].sum() / max(1, sound.sum())),
            }
            trials.append((rule, figures))
    return max(trials, key=lambda trial: trial[1]["overlap"] - FALSE_ALARM_COST * trial[1]["false_alarms"])


def _instances(kind: Kind, picture: Scored, truth: Plane, threshold: float) -> Values:
    """A row per candidate: its evidence, whether it is right, and the pixels that it finds and invents."""
    regions, evidence = candidates(kind, picture.scores, threshold)
    predicted = Detection.of(truth.shape, [(region, None) for region in regions]).mask
    if kind == Kind.CRACK:
        predicted = skeletonize(predicted)
        hits = truth & widen(predicted, TOLERANCE_PX)
        near_truth = widen(truth, TOLERANCE_PX)
        # A labelled line can lie just off the region that found it; its own line then stands in.
        good = predicted & near_truth
        credit = count(hits) / max(1, count(good))
    else:
        good, credit = predicted & truth, 1.0
    bad = predicted & ~good
    outcomes = [(credit * good[r.ys, r.xs].sum(), bad[r.ys, r.xs].sum()) for r in regions]
    right = is_right(kind, picture.truth, regions)
    return np.column_stack([evidence, right, np.reshape(outcomes, (-1, 2))])


def _fit_logistic(evidence: Values, right: Values) -> list[float]:
    """Validation holds few findings, so the fit is drawn towards the network's own mean score."""
    prior = np.array([0.0, 1.0, 0.0])

    def cost(weights: Values) -> float:
        chance = expit(evidence @ weights).clip(1e-9, 1 - 1e-9)
        strain = (np.array([0.1, 3, 3]) * (weights - prior) ** 2).sum()
        return float(strain - np.log(np.where(right, chance, 1 - chance)).sum())

    return [round(weight, 4) for weight in minimize(cost, prior).x.tolist()]
