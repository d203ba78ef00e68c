"""COCO: one JSON file for many photos, with boxes, polygons or run lengths."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ml.arrays import Plane
from ml.errors import InputError
from ml.labels.layout import Folder
from ml.labels.marks import Mark, Part, Sheet, Size, points_of, size_of
from ml.photo import MAX_MEGAPIXELS

FORMAT = "COCO"


def recognises(content: Any) -> bool:
    return isinstance(content, dict) and "images" in content and "annotations" in content


def sheets(folder: Folder, file: Path, content: dict[str, Any]) -> list[Sheet]:
    names = {str(each["id"]): str(each["name"]) for each in content["categories"]}
    # Roboflow adds the set's own name as a category above the others. It labels nothing.
    above = {
        each.get("supercategory")
        for each in content["categories"]
        if each.get("supercategory") != each["name"]
    }
    classes = [name for name in names.values() if name not in above or [*names.values()].count(name) > 1]
    marks: dict[str, list[Mark]] = defaultdict(list)
    for each in content["annotations"]:
        if str(each["category_id"]) not in names:
            raise ValueError(f"category {each['category_id']} is used, but not listed")
        marks[str(each["image_id"])].append(Mark(names[str(each["category_id"])], _parts(each)))
    if unlisted := marks.keys() - {str(image["id"]) for image in content["images"]}:
        raise ValueError(f"image {min(unlisted)} is labelled, but not listed")
    return [
        Sheet(
            file,
            image["file_name"],
            folder.photo_named(image["file_name"], file),
            marks[str(image["id"])],
            size_of(image.get("width"), image.get("height")),
            image.get("labelled_classes", classes),
            tool_turns_photos="dataset_id" not in image,  # COCO Annotator shows photos as stored.
        )
        for image in content["images"]
    ]


def _parts(annotation: dict[str, Any]) -> list[Part]:
    drawn = annotation.get("segmentation") or []
    if isinstance(drawn, dict):
        height, width = map(int, drawn["size"])
        if not 0 < width * height <= MAX_MEGAPIXELS * 1e6:
            raise ValueError(f"a mask cannot be {width}x{height} pixels")
        decode = partial(_decoded, drawn["counts"], (width, height))
        return [Part("bitmap", points_of([0, 0, width, height]), decode)]
    rings = drawn if not drawn or isinstance(drawn[0], list) else [drawn]
    parts = [Part("area", points_of(ring)) for ring in rings if np.size(ring) >= 6]
    if parts and not annotation.get("isbbox"):
        return parts
    corner, size = points_of(annotation["bbox"])
    return [Part("box", np.array([corner, corner + size]))]


def _decoded(counts: str | list[int], size: Size) -> Plane:
    """Runs go down the columns, and begin with background."""
    try:
        if isinstance(counts, str):
            from pycocotools.mask import area, decode

            coded: Any = {"size": [size[1], size[0]], "counts": counts}
            mask = decode(coded)
            if mask.sum() != area(coded):
                raise ValueError
            return mask > 0
        if sum(counts) != size[0] * size[1]:
            raise ValueError
        return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(size).T
    except ImportError as error:
        raise InputError("Its compressed COCO masks need `pip install 'soffit[torch]'`.") from error
    except (ValueError, TypeError) as error:
        raise InputError("The run lengths of one of its COCO masks do not fit the mask's size.") from error
