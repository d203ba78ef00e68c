"""COCO: one JSON file for many photos, with boxes, polygons or run lengths."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ml.arrays import Plane, Values
from ml.errors import InputError
from ml.labels.layout import Folder
from ml.labels.marks import Mark, Part, Sheet, Size, points_of, size_of
from ml.photo import MAX_MEGAPIXELS

FORMAT = "COCO"
MISFIT = "the run lengths of a mask do not add up to its size"


def recognises(content: Any) -> bool:
    return isinstance(content, dict) and "images" in content and "annotations" in content


def sheets(folder: Folder, file: Path, content: dict[str, Any]) -> list[Sheet]:
    names = {str(each["id"]): str(each["name"]) for each in content["categories"]}
    sizes = {str(each["id"]): size_of(each.get("width"), each.get("height")) for each in content["images"]}
    if len(sizes) < len(content["images"]):
        raise ValueError("two images have the same id")
    marks: dict[str, list[Mark]] = defaultdict(list)
    for each in content["annotations"]:
        category, image_id = str(each["category_id"]), str(each["image_id"])
        if category not in names:
            raise ValueError(f"category {category} is used, but not listed")
        if image_id not in sizes:
            raise ValueError(f"image {image_id} is labelled, but not listed")
        marks[image_id].append(Mark(names[category], _parts(each, sizes[image_id])))
    # Roboflow adds the set's own name as a category above the others. Nobody looked for that.
    above = {c.get("supercategory") for c in content["categories"] if c.get("supercategory") != c["name"]}
    classes = [*{*names.values()} - above | {mark.name for each in marks.values() for mark in each}]
    return [
        Sheet(
            file,
            image["file_name"],
            folder.photo_named(image["file_name"], file),
            marks[str(image["id"])],
            sizes[str(image["id"])],
            image.get("labelled_classes", classes),
            tool_turns_photos="dataset_id" not in image,  # COCO Annotator shows photos as stored.
        )
        for image in content["images"]
    ]


def _parts(annotation: dict[str, Any], size: Size | None) -> list[Part]:
    drawn = annotation.get("segmentation") or []
    if isinstance(drawn, dict):
        counts, (height, width) = drawn["counts"], map(int, drawn["size"])
        if size not in (None, (width, height)) or not 0 < width * height <= MAX_MEGAPIXELS * 1e6:
            raise ValueError(f"a mask of {width}x{height} pixels does not have its photo's size")
        if not isinstance(counts, str):
            counts = np.array(counts, np.int64)
            if counts.sum() != width * height or counts.min() < 0:
                raise ValueError(MISFIT)
        return [Part("bitmap", points_of([0, 0, width, height]), partial(_decoded, counts, width, height))]
    rings = drawn if not drawn or isinstance(drawn[0], list) else [drawn]
    parts = [Part("area", points_of(ring)) for ring in rings if np.size(ring) >= 6]
    if parts and not annotation.get("isbbox"):
        return parts
    corner, extent = points_of(annotation["bbox"])
    return [Part("box", np.array([corner, corner + extent]))]


def _decoded(counts: str | Values, width: int, height: int) -> Plane:
    """Runs go down the columns, and begin with background."""
    if not isinstance(counts, str):
        return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(width, height).T
    try:
        from pycocotools.mask import area, decode

        coded: Any = {"size": [height, width], "counts": counts}
        mask = decode(coded)
        if mask.sum() != area(coded):  # Past the end of too few runs, it leaves whatever was in memory.
            raise ValueError
        return mask > 0
    except ImportError as error:
        raise InputError("Its compressed COCO masks need `pip install 'soffit[torch]'`.") from error
    except ValueError as error:
        raise InputError(f"In its COCO file, {MISFIT}.") from error
