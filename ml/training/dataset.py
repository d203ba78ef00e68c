"""Which labelled pictures a recipe trains on, and what a network is to answer for each."""

import math
import zlib
from collections import Counter
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from ml.arrays import Plane
from ml.catalogue import METHODS
from ml.errors import InputError
from ml.kinds import IGNORE, NETWORK_KINDS, Kind
from ml.labels import Labelled, halves, labelled_in
from ml.labels.layout import Folder
from ml.training.recipe import Recipe, Source

VALIDATION_SHARE = 0.15  # Of the original photos, in a data set that sets none aside itself.
OWN_ZOOM = {False: (0.6, 1.6), True: (0.7, 1.2)}  # For native pixels, and for shrunken pictures.


def split(data: Path, recipe: Recipe) -> tuple[list[Labelled], list[Labelled]]:
    """The training and validation pictures. No `test` folder is ever listed.

    They are the recipe's own where `data` has its sources, and otherwise whatever is labelled there.
    """
    for root in (data, data / "cracks", data.parent):
        if any((root / name / "train").is_dir() and data in (root / name).parents for name in recipe.sources):
            return _as_listed(root, recipe)
    training, validation = (pictures_in(data, folders) for folders in halves(data)[:2])
    if not training:
        raise InputError(f"{data} has no labelled pictures to train on. docs/labels.md lists the formats.")
    if not validation:
        originals = sorted({each.original for each in training}, key=lambda name: zlib.crc32(name.encode()))
        chosen = set(originals[: math.ceil(VALIDATION_SHARE * len(originals))])
        validation = [each for each in training if each.original in chosen]
    held = {(each.source, each.original) for each in validation}
    if not (training := [each for each in training if (each.source, each.original) not in held]):
        raise InputError("Training needs pictures from at least two photos: one is held back to validate.")
    return training, validation


def pictures_in(data: Path, splits: list[Path]) -> list[Labelled]:
    """Where `data` holds several data sets, each is a source, named after its folder."""
    sources = ("/".join(each.relative_to(data).parts[:-1]) for each in splits)
    return [
        picture for each, source in zip(splits, sources, strict=True) for picture in labelled_in(each, source)
    ]


def fitted_to(recipe: Recipe, training: list[Labelled]) -> Recipe:
    """With the task that the labels allow, and a share for any source that the recipe does not list."""
    method, labelled = METHODS[recipe.network], frozenset().union(*(each.kinds for each in training))
    tasks = [task for task in (recipe.task, *method.tasks) if labelled & {*NETWORK_KINDS.get(task, ())}]
    if not tasks:
        names = ", ".join(sorted(kind.slug for kind in labelled)) or "no kind of defect"
        raise InputError(f"The pictures label {names}, which {recipe.network} does not learn.")
    if (has_boxes := any(each.boxes_only for each in training)) and method.gives != "boxes":
        raise InputError(
            f"These labels are boxes, and {recipe.network} learns outlines. Only ssd learns boxes."
        )
    # A tile cut from a box need not hold any of its crack.
    recipe = replace(recipe, task=tasks[0], whole=recipe.whole or (has_boxes and tasks[0] == "cracks"))
    counts = Counter(each.source for each in training)
    own = {name: Source(math.sqrt(count), OWN_ZOOM[recipe.is_shrunken]) for name, count in counts.items()}
    return replace(recipe, sources=own | recipe.sources)


def _as_listed(data: Path, recipe: Recipe) -> tuple[list[Labelled], list[Labelled]]:
    training: list[Labelled] = []
    validation: list[Labelled] = []
    for name, source in recipe.sources.items():
        if source.sound or source.unlabelled:  # Their masks, if they have any, are not read.
            kinds = frozenset(NETWORK_KINDS[recipe.task] if source.sound else ())
            pictures = [Labelled(name, photo, None, kinds) for photo in Folder(data / name / "train").photos]
        else:
            pictures = labelled_in(data / name / "train", name)
        if not pictures:
            raise InputError(f"There are no pictures in {data / name / 'train' / 'images'}.")
        for picture in pictures:
            if _matches(picture, recipe.validation):
                validation.append(picture)
            elif source.share and not (source.unlabelled or _matches(picture, recipe.exclude)):
                training.append(picture)
            elif source.share and recipe.teacher:
                training.append(Labelled(name, picture.image, None, frozenset()))
    if not (training and validation):
        raise InputError("The recipe's validation patterns must match some pictures, but not all.")
    return training, validation


def targets(label: Plane, labelled: frozenset[Kind], kinds: tuple[Kind, ...]) -> tuple[Plane, Plane]:
    """For each of `kinds`, where it is and where that is known, from a mask that marks `labelled`."""
    rebar = label == Kind.EXPOSED_REBAR.value  # Rust inside a spall: it counts as both.
    truth = [(label == kind.value) | (rebar & (kind != Kind.CRACK)) for kind in kinds]
    # A source says nothing of a kind that it does not label, except that rusty steel is no spall.
    known = [label != IGNORE if kind in labelled else label == Kind.CORROSION.value for kind in kinds]
    return np.stack(truth), np.stack(known)


def _matches(picture: Labelled, patterns: list[str]) -> bool:
    return any(fnmatchcase(f"{picture.source}/{picture.image.stem}", pattern) for pattern in patterns)
