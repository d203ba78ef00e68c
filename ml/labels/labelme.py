"""Labelme: a JSON file of shapes for each photo, which may hold the photo too."""

import base64
import io
import json
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from ml.arrays import Plane
from ml.labels.layout import Folder
from ml.labels.marks import Mark, Part, Sheet, ellipse, points_of, size_of, stroke
from ml.labels.text import blaming, text_of
from ml.photo import Source, opened

FORMAT = "Labelme"


def recognises(content: Any) -> bool:
    return isinstance(content, dict) and "shapes" in content


def sheets(folder: Folder, file: Path, content: dict[str, Any]) -> list[Sheet]:
    named = content.get("imagePath") or file.stem
    by_path = folder.photo_named(named, file)
    # When both files are renamed, `imagePath` stays as it was, and may by now be another photo's.
    photo = by_path if PureWindowsPath(named).stem == file.stem else None
    photo = photo or folder.photo_of(file) or (file if content.get("imageData") else by_path)
    marks: dict[object, Mark] = {}
    for index, shape in enumerate(content["shapes"]):
        key = index if shape.get("group_id") is None else (shape["label"], shape["group_id"])
        marks.setdefault(key, Mark(str(shape["label"]), [])).parts.extend(_parts(shape))
    size = size_of(content.get("imageWidth"), content.get("imageHeight"))
    classes = content.get("labelled_classes")
    # Labelme turns a photo upright as it opens it, but shows an embedded one as it is.
    return [Sheet(file, named, photo, [*marks.values()], size, classes, tool_turns_photos=photo != file)]


def source_of(photo: Path) -> Source:
    """A photo's file, or the photo within a Labelme file."""
    if photo.suffix.lower() != ".json":
        return photo
    with blaming(photo, FORMAT):
        return io.BytesIO(base64.b64decode(json.loads(text_of(photo))["imageData"]))


def _parts(shape: dict[str, Any]) -> list[Part]:
    points = points_of(shape["points"])
    match shape.get("shape_type") or "polygon":
        case "polygon" | "oriented_rectangle" | "rotation":
            return [Part("polygon", points)]
        case "rectangle":
            return [Part("box", np.floor([points.min(axis=0), points.max(axis=0) + 1]))]
        case "circle":
            return [ellipse(points[0], [float(np.linalg.norm(points[1] - points[0]))] * 2)]
        case "line" | "linestrip":
            return stroke(points)
        case "point" | "points":
            return [part for point in points for part in stroke(point[None])]
        case "mask":
            return [Part("bitmap", points, partial(_bitmap, base64.b64decode(shape["mask"])))]
        case other:
            raise ValueError(f"there is no shape type {other!r}")


def _bitmap(png: bytes) -> Plane:
    with opened(io.BytesIO(png)) as image:
        return np.asarray(image.convert("L")) > 0
