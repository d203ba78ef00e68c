"""Which labelled pictures a recipe trains on, and what a network is to answer for each."""

from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from ml.arrays import Plane
from ml.errors import InputError
from ml.kinds import IGNORE, NETWORK_KINDS, Kind
from ml.labels import Labelled, labelled_in
from ml.training.recipe import Recipe


def split(data: Path, recipe: Recipe) -> tuple[list[Labelled], list[Labelled]]:
    """The recipe's training and validation pictures. No `test` folder is ever listed."""
    training: list[Labelled] = []
    validation: list[Labelled] = []
    for name, source in recipe.sources.items():
        pictures = labelled_in(data / name / "train", name)
        if not pictures:
            raise InputError(f"There are no pictures in {data / name / 'train' / 'images'}.")
        for picture in pictures:
            if source.sound:
                picture = Labelled(name, picture.image, None, frozenset(NETWORK_KINDS[recipe.network]))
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
