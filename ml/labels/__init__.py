"""Labelled pictures on disk: `images/NAME.*` beside `masks/NAME.png`.

A folder with a `classes.txt` in it or just above it has masks of class numbers, and labels only
the classes that the file lists. Any other folder marks cracks in white.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ml.arrays import Plane, Rgb
from ml.errors import InputError
from ml.kinds import Kind
from ml.masks import read_mask
from ml.photo import read_photo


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
