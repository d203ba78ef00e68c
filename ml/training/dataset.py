"""Labelled pictures on disk: `images/NAME.*` beside `masks/NAME.png`.

A folder with a `classes.txt` in it or just above it has masks of class numbers, and labels only
the classes that the file lists. Any other folder marks cracks in white.
"""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from ml.arrays import Plane, Rgb
from ml.errors import InputError
from ml.kinds import IGNORE, NETWORK_KINDS, Kind
from ml.masks import read_mask
from ml.photo import read_photo
from ml.training.recipe import Recipe


@dataclass(frozen=True)
class Labelled:
    source: str
    image: Path
    mask: Path | None  # None for a picture that shows none of its `kinds`.
    kinds: frozenset[Kind]  # The kinds that were looked for. Any other is unknown, not absent.

    def read(self) -> tuple[Rgb, Plane]:
        """The picture and its mask of class numbers."""
        try:
            pixels = read_photo(self.image).pixels
            if self.mask is None:
                return pixels, np.zeros(pixels.shape[:2], np.uint8)
            numbered = self.kinds != {Kind.CRACK}
            return pixels, read_mask(self.mask, pixels.shape[:2], numbered=numbered)
        except InputError as error:
            raise InputError(f"{self.image}: {error}") from error


def labelled_in(folder: Path, source: str = "") -> list[Labelled]:
    kinds = frozenset([Kind.CRACK])
    for listing in (folder.parent / "classes.txt", folder / "classes.txt"):
        if listing.exists():
            lines = listing.read_text(encoding="utf-8").split("\n")
            kinds = frozenset(Kind(int(line.split()[0])) for line in lines if line.strip())
    images = sorted(folder.glob("images/[!.]*"))
    return [Labelled(source, image, folder / "masks" / f"{image.stem}.png", kinds) for image in images]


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
