"""YOLO: a text file for each photo, with a class number and a box or a polygon on each line."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import yaml

from ml.labels.layout import CLASS_LISTS, Folder
from ml.labels.marks import Mark, Part, Sheet, points_of
from ml.labels.text import blaming, text_of


def sheets(folder: Folder) -> Iterator[Sheet]:
    files = {
        file: photo
        for file in folder.ending(".txt")
        if file.name.lower() not in CLASS_LISTS
        and ((photo := folder.photo_of(file)) or _is_of_absent_photo(file))
    }
    if not files:
        return
    names = _names(folder)
    classes = list(names.values()) or None
    for file, photo in files.items():
        with blaming(file, "YOLO labels"):
            lines = enumerate(text_of(file).splitlines(), 1)
            marks = [_mark(number, line, names) for number, line in lines if re.match(r"\s*[^\s#]", line)]
        yield Sheet(file, file.stem, photo, marks, classes=classes, is_relative=True)
    for photo in sorted({*folder.photos} - {*files.values()}):  # In YOLO, a photo with no file shows nothing.
        yield Sheet(photo, photo.name, photo, [], classes=classes, is_relative=True)


def _is_of_absent_photo(file: Path) -> bool:
    in_labels = "labels" in (part.lower() for part in file.parts[-3:-1])
    with blaming(file, "YOLO labels"):
        return in_labels and bool(re.match(r"\s*(\d+\s+[\d.]|$)", text_of(file)))


def _names(folder: Folder) -> dict[int, str]:
    if path := folder.nearest("data.yaml", "data.yml", "dataset.yaml", "dataset.yml"):
        with blaming(path, "a YOLO data set's description"):
            # As text throughout: a class named `no` or `010` is no boolean and no number.
            listed = (yaml.load(text_of(path), yaml.BaseLoader) or {})["names"]
            pairs = enumerate(listed) if isinstance(listed, list) else listed.items()
            return {int(number): name.strip() for number, name in pairs}
    lines = enumerate(zip(folder.classes.numbers, folder.classes.names, strict=True))
    return {index if number is None else number: name for index, (number, name) in lines}


def _mark(line_number: int, line: str, names: dict[int, str]) -> Mark:
    try:
        number, *values = map(float, line.split())
    except ValueError:
        number, values = 0, []
    if len(values) < 4 or not number.is_integer():
        raise ValueError(
            f"line {line_number} is not a class number and then a box or a polygon: {line[:60]!r}"
        )
    points = points_of(values[: len(values) // 2 * 2])  # A prediction ends with its confidence.
    if np.abs(points).max() > 1.5:
        raise ValueError(f"line {line_number} must give fractions of the photo's size, not pixels")
    if names and number not in names:
        raise ValueError(f"line {line_number} has class {number:g}, but the classes are {names}")
    name = names.get(int(number), f"{number:g}")
    if len(points) == 2:
        return Mark(name, [Part("box", points[0] + points[1] * [[-0.5], [0.5]])])
    return Mark(name, [Part("polygon", points)])
