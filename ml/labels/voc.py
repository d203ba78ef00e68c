"""Pascal VOC: an XML file of boxes for each photo."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from ml.labels.layout import Folder
from ml.labels.marks import Mark, Part, Sheet, points_of, size_of
from ml.labels.text import blaming, text_of

FORMAT = "Pascal VOC"


def sheets(folder: Folder) -> Iterator[Sheet]:
    for file in folder.ending(".xml"):
        with blaming(file, FORMAT):
            root = _parsed(file)
            if root.tag != "annotation":
                continue
            named = root.findtext("filename", "").strip()
            # LabelImg pairs files by name, and leaves `filename` as it was when both are renamed.
            photo = folder.photo_of(file) or folder.photo_named(named, file)
            size = size_of(*(root.findtext(f"size/{side}", "").strip() for side in ("width", "height")))
            yield Sheet(file, named or file.stem, photo, [*map(_mark, root.iterfind("object"))], size)


def boxes_in(file: Path) -> list[tuple[str, list[float]]]:
    """Each object's name, with its left, top, right and bottom, as written."""
    with blaming(file, FORMAT):
        return [(_name(each), _box(each)) for each in _parsed(file).iterfind("object")]


def _parsed(file: Path) -> ElementTree.Element:
    """Expat, from 2.4, refuses entities that expand without bound, and ElementTree fetches none."""
    return ElementTree.fromstring(text_of(file).lstrip())


def _name(element: ElementTree.Element) -> str:
    return element.findtext("name", "").strip()


def _box(element: ElementTree.Element) -> list[float]:
    sides = {side.tag: side.text or "" for side in element.iterfind("bndbox/*")}
    return [float(sides[side]) for side in ("xmin", "ymin", "xmax", "ymax")]


def _mark(element: ElementTree.Element) -> Mark:
    # Roboflow adds outlines, as x1, y1, x2, y2 and so on.
    ring = [each.text for each in element.iterfind("polygon/*") if each.tag[0] in "xy"]
    if ring:
        return Mark(_name(element), [Part("area", points_of(ring, 3))])
    corners = points_of(_box(element))
    corners.sort(axis=0)
    corners[0] -= 1  # Pixels count from 1, and both ends are inside.
    return Mark(_name(element), [Part("box", corners)])
