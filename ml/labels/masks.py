"""Mask folders: a picture for each photo, of class numbers or with its one class in white."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image

from ml.arrays import Plane
from ml.errors import InputError
from ml.kinds import IGNORE, Kind
from ml.labels.layout import Folder
from ml.labels.names import BACKGROUND
from ml.labels.text import some
from ml.labels.turning import Frame
from ml.masks import check_not_inverted, check_size, holds_numbers, mask_values


def pairs_in(folder: Folder) -> dict[Path, Path]:
    """Each photo's mask."""
    pairs: dict[Path, Path] = {}
    for mask in folder.masks:
        if (photo := folder.photo_of(mask)) and pairs.setdefault(photo, mask) != mask:
            raise InputError(f"{photo} has two masks, {pairs[photo]} and {mask}. Move one away.")
    return dict(sorted(pairs.items()))


def classes_of(folder: Folder, masks: list[Path]) -> tuple[dict[int, str], bool]:
    """The class names by number, and whether the masks hold those numbers rather than white."""
    classes = folder.classes
    if not classes.names:
        return {1: folder.sole_class or Kind.CRACK.slug}, False
    lines = [line for line in zip(classes.numbers, classes.names, strict=True) if line[1] != "__ignore__"]
    first = 0 if lines and classes.meaning(lines[0][1]) == BACKGROUND else 1
    names = {index if number is None else number: name for index, (number, name) in enumerate(lines, first)}
    for number, name in names.items():
        if name.isdigit() and classes.meaning(name) is None and number in set(Kind):
            names[number] = Kind(number).slug
    defects = [number for number, name in names.items() if classes.meaning(name) not in (BACKGROUND, IGNORE)]
    sample = masks[:: max(1, len(masks) // 20)]
    return names, len(defects) != 1 or any(_holds(mask, defects[0]) for mask in sample)


def read_numbers(
    mask: Path,
    photo: Path,
    shape: tuple[int, ...],
    kinds: frozenset[Kind],
    numbers: Mapping[int, int] | None,
    is_steel: bool,
) -> Plane:
    """The mask as kinds. One with the size of the stored photo, not the upright, is turned with it."""
    if numbers is None and len(kinds) > 1:
        numbers = {kind.value: kind.value for kind in kinds}
    values = mask_values(mask, indexed=numbers is not None)
    if values.shape != shape and (stored := Frame.stored(photo)).size == values.shape[::-1]:
        values = stored.turn_plane(values)
    check_size(values, shape)
    if numbers is None:
        kind = min(kinds, default=Kind.CRACK)
        if not holds_numbers(values):
            if kind == Kind.CRACK and not is_steel:
                check_not_inverted(values)
            if 16 < values.max() <= 127:  # Brighter than a JPEG's noise.
                raise InputError(f"{mask} is not empty, but nothing in it is white. Mark defects in white.")
            return (values > 127) * np.uint8(kind)
        if not {*_present(values)} <= {0, 1, kind, IGNORE}:
            raise InputError(f"{mask} holds class numbers. List them in a classes.txt, as in `2 corrosion`.")
        numbers = {1: kind.value, kind.value: kind.value}
    if strange := [
        value for value in _present(values) if max(Kind) < value < IGNORE and value not in numbers
    ]:
        raise InputError(
            f"{mask} holds values that classes.txt does not list: {some(map(str, strange))}. "
            "Save it as a PNG of class numbers."
        )
    table = [numbers.get(value, IGNORE if value == IGNORE else BACKGROUND) for value in range(256)]
    return np.array(table, np.uint8)[values]


def _present(values: Plane) -> list[int]:
    return np.flatnonzero(Image.fromarray(values).histogram()).tolist()


def _holds(mask: Path, number: int) -> bool:
    try:
        values = mask_values(mask)
    except InputError as error:
        raise InputError(f"{mask}: {error}") from error
    return {*_present(values)} - {0, IGNORE} == {number}
