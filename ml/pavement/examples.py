"""Labelled road on disk: crops in `types/SPLIT/KIND/`, and whole frames with VOC boxes in `frames/SPLIT/`."""

import csv
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2

from ml.arrays import Plane
from ml.errors import InputError
from ml.labels import classes_in, halves
from ml.labels.names import original_of
from ml.labels.voc import boxes_in
from ml.pavement.kinds import KINDS, NORMAL
from ml.pavement.relief import mean_grey
from ml.photo import read_photo

BOX_KINDS = {"D00": "longitudinal", "D10": "transverse", "D20": "alligator", "D40": "pothole"}
KIND_NAMES = dict(
    zip(
        KINDS,
        ("transvers|d10", "longitud|d00", "block", "alligator|map|d20", "normal|no[ _n-]*crack|sound"),
        strict=True,
    )
)
VALIDATION_ROUTES = ("US12", "US65", "US50")  # Routes are few, and a draw could leave out every block.


@dataclass(frozen=True)
class Box:
    kind: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def length_px(self) -> float:
        return max(self.right - self.left, self.bottom - self.top)


@dataclass(frozen=True)
class Example:
    grey: Plane
    kind: str | None  # None for a frame that shows only potholes.
    source: str
    group: str  # The original photo, or the route.
    boxes: tuple[Box, ...] = ()

    @property
    def is_validation(self) -> bool:
        if self.source == "pid":
            return self.group in VALIDATION_ROUTES
        return zlib.crc32(self.group.encode()) % 4 == 0


def crops(data: Path, split: str, *, by_mean: bool = False) -> list[Example]:
    """Without an `index.csv`, a file's name up to its first `_` is its source, and tells its photo."""
    types, groups = _root(data) / "types", {}
    types = types if types.is_dir() else data
    if (index := types / "index.csv").exists():
        groups = {row["file"]: row["group"] for row in csv.DictReader(index.read_text("utf-8").splitlines())}
    training, validation, tests = halves(types)
    folders = training + validation if split == "train" else tests or [types]
    found = []
    for path, name in (picture for folder in folders for picture in classes_in(folder)):
        kinds = [kind for kind, pattern in KIND_NAMES.items() if re.search(pattern, name)]
        if len(kinds) != 1:
            raise InputError(f"The class folder {name!r} must be named after one of: {', '.join(KINDS)}.")
        listed = groups.get(path.relative_to(types).as_posix())
        group = _photo(listed) if listed else original_of(path.stem)
        found.append(Example(_grey(path, by_mean), kinds[0], _source(path), group))
    if not found:
        raise InputError(f"There are no pictures in class folders for {split} in {types}.")
    return found


def frames(data: Path, split: str) -> list[Example]:
    """A frame's kind is alligator if it has any, and otherwise that of its longest box."""
    found, folder = [], _root(data) / "frames" / split
    for path in sorted(folder.glob("images/[!.]*")):
        boxes = _boxes(folder / "labels" / f"{path.stem}.xml")
        cracks = [box for box in boxes if box.kind in KINDS]
        main = max(cracks, key=lambda box: (box.kind == "alligator", box.length_px), default=None)
        kind = main.kind if main else None if boxes else NORMAL
        found.append(Example(_grey(path), kind, _source(path), _photo(path.stem), boxes))
    return found


def _root(data: Path) -> Path:
    return data / "pavement" if (data / "pavement").is_dir() else data


def _source(path: Path) -> str:
    return path.stem.partition("_")[0]


def _photo(group: str) -> str:
    """A frame and its crops spell the photo's number with different prefixes."""
    return group.partition("_")[2] or group


def _grey(path: Path, by_mean: bool = False) -> Plane:
    try:
        pixels = read_photo(path).pixels
        return mean_grey(pixels) if by_mean else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _boxes(path: Path) -> tuple[Box, ...]:
    return tuple(Box(BOX_KINDS.get(name, "other"), *edges) for name, edges in boxes_in(path))
