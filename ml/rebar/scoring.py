"""Scoring a way to outline an end, on synthetic trials and on real ends."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ml.arrays import Rgb
from ml.errors import InputError
from ml.labels import halves
from ml.photo import read_photo
from ml.rebar.ends import EndFinder
from ml.rebar.labelled import steel_in, trials_from
from ml.rebar.synthetic.trial import Trial, trial
from ml.shapes import Shape, filled

# Thirty model-labelled ends of the `rebar` data folder: every fifth in its `boxes.csv`. Never tune on them.
REAL_OUTLINES = Path(__file__).with_name("real_outlines.json")
TRIALS, TRIAL_SIZE, TRIAL_SHARES, TRIAL_SEED = 200, (1280, 960), (0.1, 0.9), 31
BENCHES = "cracks/clean/test/images"  # Training never sees these.


@dataclass(frozen=True)
class Answer:
    steel: Shape
    error: float | None = None  # As stated, a share of the area.


@dataclass(frozen=True)
class Score:
    area_error: float  # Signed, as a share of the true area.
    iou: float
    is_within_stated: bool | None
    wrong_px: float  # The area that is in only one of the two outlines.


Method = Callable[[Rgb], list[Answer]]


def method_of(finder: EndFinder) -> Method:
    def answers(pixels: Rgb) -> list[Answer]:
        try:
            return [
                Answer(filled(end.outline), end.error) for end in finder.find(pixels).ends if not end.problem
            ]
        except InputError:
            return []

    return answers


def trials(data: Path, count: int = TRIALS) -> Iterator[Trial]:
    """From the smallest share of the frame to the largest."""
    photos = [read_photo(path).pixels for path in sorted((data / BENCHES).glob("[!.]*"))]
    for index, share in enumerate(np.linspace(*TRIAL_SHARES, count)):
        yield trial(np.random.default_rng([TRIAL_SEED, index]), TRIAL_SIZE, share, photos)


def real_ends(data: Path) -> Iterator[Trial]:
    for name, outline in json.loads(REAL_OUTLINES.read_text(encoding="utf-8")).items():
        yield Trial(read_photo(data / "rebar" / "ends" / name).pixels, filled([outline]))


def score(answers: list[Answer], truth: Shape) -> Score | None:
    """Of the answer that overlaps the truth most. None if that end was refused, or not found."""
    best = max(answers, key=lambda answer: (answer.steel & truth).area, default=None)
    if best is None or not best.steel.intersects(truth):
        return None
    error = best.steel.area / truth.area - 1
    is_within = None if best.error is None else abs(error) <= best.error * (1 + error)
    return Score(
        error, (best.steel & truth).area / (best.steel | truth).area, is_within, (best.steel ^ truth).area
    )


def summary(scores: list[Score | None]) -> dict[str, Any]:
    """A refused end counts against `within_2_percent`. The other figures are of those that were measured."""
    measured = [each for each in scores if each]
    figures: dict[str, Any] = {"ends": len(scores), "refused": len(scores) - len(measured)}
    if measured:
        errors = 100 * np.abs([each.area_error for each in measured])
        figures |= {
            "within_2_percent": int((errors < 2).sum()),
            "over_5_percent": int((errors > 5).sum()),
            "median_error_percent": round(float(np.median(errors)), 2),
            "p95_error_percent": round(float(np.percentile(errors, 95)), 2),
            "worst_error_percent": round(float(errors.max()), 2),
            "bias_percent": round(100 * float(np.mean([each.area_error for each in measured])), 2),
            "mean_iou": round(float(np.mean([each.iou for each in measured])), 4),
            "least_iou": round(min(each.iou for each in measured), 4),
        }
        if measured[0].is_within_stated is not None:
            figures["within_stated_error"] = sum(bool(each.is_within_stated) for each in measured)
    return figures


def evaluate(folder: Path, data: Path, device: str | None, count: int = TRIALS) -> dict[str, Any]:
    """On the steel marked in `data`, or else on `count` synthetic trials and any real ends there."""
    finder = EndFinder(folder, device)
    method = method_of(finder)
    data = data.parent if (data / "ends").is_dir() else data
    sets = {"synthetic": trials(data, count)}
    if (data / "rebar" / "ends").is_dir():
        sets["real"] = real_ends(data)
    elif not (data / BENCHES).is_dir() and (marked := steel_in(halves(data)[2] or [data])):
        sets = {"marked": trials_from(marked)}
    scored = {}
    for name, ends in sets.items():
        rows = [(score(method(each.pixels), each.steel), each.pixels[..., 0].size) for each in ends]
        scored[name] = summary([each for each, _ in rows])
        if right := [1 - each.wrong_px / size for each, size in rows if each]:
            scored[name]["pixel_accuracy"] = round(float(np.mean(right)), 5)
    return {"model": finder.version, **scored}
