"""All that a classical filter learns: the level and least size that do best in validation."""

from collections import Counter
from pathlib import Path
from typing import Any

from scipy.special import logit
from tqdm import tqdm

from ml.card import Card, Rule
from ml.errors import InputError
from ml.filters import marked
from ml.kinds import Kind
from ml.labels import Labelled
from ml.training import metrics
from ml.training.recipe import Recipe

LEAST_PX = (150, 600)


def choose_levels(recipe: Recipe, validation: list[Labelled], out: Path) -> dict[str, Any]:
    trials = {(level, least_px): Counter[str]() for level in recipe.levels for least_px in LEAST_PX}
    if not trials:
        raise InputError("A filter's recipe must list the levels to try.")
    for picture in tqdm(validation, "Trying levels", unit="picture"):
        pixels, label = picture.read()
        for settings, counts in trials.items():
            counts.update(
                metrics.line_overlap(label == Kind.CRACK, marked(recipe.network, pixels, *settings))
            )
    overlaps = {settings: metrics.summarise(counts)["cliou"] or 0 for settings, counts in trials.items()}
    level, least_px = best = max(overlaps, key=overlaps.__getitem__)
    # A filter cannot tell one find from another, so each gets the share of its lines that were right.
    found, invented = trials[best]["line_found"], trials[best]["line_invented"]
    rule = Rule(0.5, [round(float(logit((found + 1) / (found + invented + 2))), 4), 0, 0], 0)
    version = f"{recipe.network}-{level:g}-{least_px}"
    Card(recipe.network, version, {"crack": rule}, settings={"level": level, "least_px": least_px}).write(out)
    return {"version": version, "validation": {"crack": {"overlap": overlaps[best]}}}
