"""The VGG Image Annotator, versions 1 and 2: one JSON export or project for many photos."""

from pathlib import Path
from typing import Any

import numpy as np

from ml.labels.layout import Folder
from ml.labels.marks import Mark, Part, Sheet, ellipse, points_of, stroke

FORMAT = "VIA"


def recognises(content: Any) -> bool:
    entries = _entries(content) if isinstance(content, dict) else []
    return any(isinstance(entry, dict) and "regions" in entry for entry in entries)


def sheets(folder: Folder, file: Path, content: dict[str, Any]) -> list[Sheet]:
    """VIA lists every photo that was loaded, so one with no regions may never have been looked at."""
    found = []
    for entry in _entries(content):
        regions = entry["regions"].values() if isinstance(entry["regions"], dict) else entry["regions"]
        marks = [
            Mark(_name(folder, region.get("region_attributes") or {}), _parts(region["shape_attributes"]))
            for region in regions
            if region
        ]
        if marks:
            found.append(Sheet(file, entry["filename"], folder.photo_named(entry["filename"], file), marks))
    return found


def _entries(content: dict[str, Any]) -> list[Any]:
    return list(content.get("_via_img_metadata", content).values())


def _name(folder: Folder, attributes: dict[str, Any]) -> str:
    """Users name the attributes, so the class is whichever value, or ticked box, is a known one."""
    said: list[str] = []
    for value in attributes.values():
        said += [box for box, ticked in value.items() if ticked] if isinstance(value, dict) else [str(value)]
    said = [name for name in said if name.strip()]
    known = [name for name in said if folder.classes.meaning(name) is not None]
    return [*known, *said, folder.sole_class][0]


def _parts(shape: dict[str, Any]) -> list[Part]:
    match shape["name"]:
        case "polygon" | "polyline":
            points = points_of(list(zip(shape["all_points_x"], shape["all_points_y"], strict=True)))
            return [Part("polygon", points)] if shape["name"] == "polygon" else stroke(points)
        case "rect":
            corner, size = points_of([shape[name] for name in ("x", "y", "width", "height")])
            return [Part("box", np.array([corner, corner + size]))]
        case "circle" | "ellipse":
            radii = [shape["r"]] * 2 if "r" in shape else [shape["rx"], shape["ry"]]
            return [ellipse(points_of([shape["cx"], shape["cy"]]), radii, shape.get("theta", 0))]
        case "point":
            return stroke(points_of([shape["cx"], shape["cy"]]))
        case other:
            raise ValueError(f"there is no shape {other!r}")
