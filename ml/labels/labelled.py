"""One labelled picture, whatever tool labelled it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from ml.arrays import Plane, Points, Rgb
from ml.errors import InputError
from ml.kinds import IGNORE, LAYERS, Kind
from ml.labels.labelme import source_of
from ml.labels.marks import Mark, outline
from ml.labels.masks import read_numbers
from ml.labels.names import BACKGROUND, original_of
from ml.labels.turning import Frame
from ml.photo import read_photo


@dataclass(frozen=True, eq=False)
class Drawing:
    frame: Frame
    marks: list[tuple[int, Mark]]  # Each with its value in a mask.
    is_relative: bool = False

    def objects(self) -> list[tuple[int, bool, list[Points]]]:
        """Each one's value, whether it is a box, and its upright rings. Background cuts what came before."""
        found, zoom = [], self.frame.size if self.is_relative else (1, 1)
        holes = [(index, mark) for index, (value, mark) in enumerate(self.marks) if value == BACKGROUND]
        for index, (value, mark) in enumerate(self.marks):
            cut = [hole for later, hole in holes if later > index]
            if value != BACKGROUND and (rings := outline(mark, self.frame.size, zoom, cut)):
                found.append(
                    (value, mark.is_box, [self.frame.turn_points(r).astype(np.int32) for r in rings])
                )
        return found


@dataclass(frozen=True)
class Labelled:
    source: str
    image: Path  # The label file, if that holds the only copy of the photo.
    mask: Path | None  # With no `drawing` either, the picture shows none of its `kinds`.
    kinds: frozenset[Kind]  # The kinds that were looked for. Any other is unknown, not absent.
    original: str = ""  # The photo that this is a tile or an altered copy of; by default, as its name tells.
    boxes_only: bool = False
    is_steel: bool = False  # It has no `kinds`: value 1 is the sound steel of a bar's cut end.
    drawing: Drawing | None = None
    # What each number in the mask's file stands for. With none, white marks the only kind.
    numbers: Mapping[int, int] | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "original", self.original or original_of(self.image.stem))

    def read(self) -> tuple[Rgb, Plane]:
        """The upright picture, and its mask of class numbers. Among outlines, a box is `IGNORE`."""
        try:
            pixels = read_photo(source_of(self.image)).pixels
            if self.mask is not None:
                kinds = frozenset([Kind(1)]) if self.is_steel else self.kinds
                return pixels, read_numbers(
                    self.mask, self.image, pixels.shape[:2], kinds, self.numbers, self.is_steel
                )
        except InputError as error:
            raise InputError(f"{self.image}: {error}") from error
        mask = np.zeros(pixels.shape[:2], np.uint8)
        layers = [
            (IGNORE if is_box and not self.boxes_only else value, rings)
            for value, is_box, rings in self._objects()
        ]
        for value, rings in sorted(layers, key=lambda layer: (IGNORE, *LAYERS).index(layer[0])):
            cv2.fillPoly(mask, rings, int(value))
        return pixels, mask

    def instances(self) -> list[tuple[Kind, list[Points]]] | None:
        """Each object's rings, which `cv2.fillPoly` turns into its pixels. None for a mask folder.

        They run through the centres of its outermost upright pixels. A box has four corners.
        """
        if self.drawing is None:
            return None if self.mask else []
        return [(Kind(value), rings) for value, _, rings in self._objects() if value != IGNORE]

    def _objects(self) -> list[tuple[int, bool, list[Points]]]:
        try:
            return self.drawing.objects() if self.drawing else []
        except InputError as error:
            raise InputError(f"{self.image}: {error}") from error
