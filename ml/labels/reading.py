"""Recognising a split's format, and making labelled pictures of what its files say."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from ml.errors import InputError
from ml.kinds import IGNORE, Kind
from ml.labels import coco, labelme, masks, via, voc, yolo
from ml.labels.labelled import Drawing, Labelled
from ml.labels.layout import LABEL_WORDS, Folder, is_voc_list
from ml.labels.marks import Mark, Sheet
from ml.labels.names import BACKGROUND, STEEL
from ml.labels.text import blaming, some, tell, text_of
from ml.labels.turning import Frame, frames_of

JSON_FORMATS = (labelme, coco, via)


def labelled_in(folder: Path, source: str = "") -> list[Labelled]:
    """The labelled pictures of one split, which is any that `halves` gives. Splits within it are not read."""
    home = folder.absolute().parent
    if folder.suffix.lower() == ".json" and folder.is_file():
        files = Folder(home.parent if home.name.lower() in LABEL_WORDS else home)
        return _from_sheets(files, _json_sheets(files, [folder], is_chosen=True), source, whole_folder=False)
    files = Folder(home.parent.parent, folder) if is_voc_list(folder) else Folder(folder)
    if pairs := masks.pairs_in(files):
        return _from_masks(files, pairs, source)
    sheets = (
        _json_sheets(files, files.ending(".json") + files.outside_files())
        or list(yolo.sheets(files))
        or list(voc.sheets(files))
    )
    if not sheets and files.masks and files.photos:
        raise InputError(
            f"No mask in {folder} is named after a photo: {files.photos[0].name} has none, "
            f"and there is no photo for {files.masks[0].name}."
        )
    return _from_sheets(files, sheets, source)


def _json_sheets(folder: Folder, files: list[Path], is_chosen: bool = False) -> list[Sheet]:
    """Those of one format: the others are usually made from Labelme's."""
    found: dict[str, list[Sheet]] = defaultdict(list)
    for file in files:
        with blaming(file, "JSON"):
            content = json.loads(text_of(file))
        for format in JSON_FORMATS:
            if format.recognises(content) and (format is labelme or is_chosen or folder.owns(file)):
                with blaming(file, format.FORMAT):
                    found[format.FORMAT] += format.sheets(folder, file, content)
    return next((found[format.FORMAT] for format in JSON_FORMATS if found[format.FORMAT]), [])


@dataclass(frozen=True)
class _Meanings:
    values: dict[str, int]  # In a mask, for each class that is kept.
    is_steel: bool

    @classmethod
    def of(cls, folder: Folder, used: Collection[str], declared: Iterable[str] = ()) -> "_Meanings":
        meant = {name: folder.classes.meaning(name) for name in (*used, *declared)}
        defects = {meant[name] for name in used or meant} - {None, BACKGROUND, IGNORE}
        is_steel = defects == {STEEL}
        values = {
            name: 1 if value == STEEL else value
            for name, value in meant.items()
            if value is not None and (value in (BACKGROUND, IGNORE) or (value == STEEL) == is_steel)
        }
        unknown = sorted({*used} - values.keys())
        known = ", ".join(kind.label.lower() for kind in Kind)
        if "" in unknown and not defects:
            raise InputError(
                f"The shapes in {folder.path} name no class. Put a classes.txt in or above that folder, "
                f"with one line that says what they are: {known} or steel."
            )
        if unknown and not defects:
            raise InputError(
                f"{folder.path} labels only {some(map(repr, unknown))}, and Soffit knows {known} and steel. "
                f"To rename it, put a line such as `{unknown[0]} = crack` "
                "in a classes.txt in or above that folder."
            )
        tell(folder.path, "classes left out, as Soffit does not know them", map(repr, unknown))
        return cls(values, is_steel)

    def kinds(self, names: Iterable[str]) -> frozenset[Kind]:
        values = {self.values.get(name) for name in names}
        return frozenset(kind for kind in Kind if kind in values and not self.is_steel)


def _from_masks(folder: Folder, pairs: dict[Path, Path], source: str) -> list[Labelled]:
    names, is_numbered = masks.classes_of(folder, list(pairs.values()))
    meanings = _Meanings.of(folder, names.values())
    numbers = {number: meanings.values.get(name, BACKGROUND) for number, name in names.items()}
    tell(
        folder.path,
        "skipped masks whose photo is absent",
        (m.name for m in {*folder.masks} - {*pairs.values()}),
    )
    _tell_unlabelled(folder, pairs)
    kinds = meanings.kinds(names.values())
    return [
        Labelled(
            source, photo, mask, kinds, is_steel=meanings.is_steel, numbers=numbers if is_numbered else None
        )
        for photo, mask in pairs.items()
    ]


def _from_sheets(
    folder: Folder, sheets: list[Sheet], source: str, whole_folder: bool = True
) -> list[Labelled]:
    absent = [sheet.name for sheet in sheets if sheet.photo is None]
    by_photo: dict[Path, list[Sheet]] = defaultdict(list)
    for sheet in sheets:
        if sheet.photo:
            by_photo[sheet.photo].append(sheet)
    if absent and not by_photo:
        raise InputError(
            f"None of the {len(absent)} photos labelled in {folder.path} is there: {some(absent)}."
        )
    if not sheets:
        return []
    every = [mark for sheet in sheets for mark in sheet.marks]
    used = {mark.name for mark in every}
    declared = {*folder.classes.names, *(name for sheet in sheets for name in sheet.classes or ())}
    meanings = _Meanings.of(folder, used, declared)
    tell(folder.path, "skipped labels whose photo is absent", absent)
    if whole_folder:
        _tell_unlabelled(folder, by_photo)
    firsts = [each[0] for each in by_photo.values()]
    frames = frames_of(firsts, [_stored(photo) for photo in by_photo])
    all_boxes = _are_boxes(every, meanings)
    found = []
    for (photo, own), frame in zip(by_photo.items(), frames, strict=True):
        marks = [mark for sheet in own for mark in sheet.marks if mark.name in meanings.values]
        said = [
            name for sheet in own for name in (used | declared if sheet.classes is None else sheet.classes)
        ]
        found.append(
            Labelled(
                source,
                photo,
                None,
                meanings.kinds([*said, *(mark.name for mark in marks)]),
                boxes_only=all_boxes or _are_boxes(marks, meanings),
                is_steel=meanings.is_steel,
                drawing=Drawing(frame, [(meanings.values[m.name], m) for m in marks], own[0].is_relative),
            )
        )
    return sorted(found, key=lambda picture: picture.image)


def _are_boxes(marks: list[Mark], meanings: _Meanings) -> bool:
    kept = [mark for mark in marks if meanings.values.get(mark.name) not in (None, BACKGROUND, IGNORE)]
    return bool(kept) and all(mark.is_box for mark in kept)


def _stored(photo: Path) -> Frame:
    try:
        return Frame.stored(labelme.source_of(photo))
    except InputError as error:
        raise InputError(f"{photo}: {error}") from error


def _tell_unlabelled(folder: Folder, labelled: Iterable[Path]) -> None:
    stems = {photo.stem for photo in labelled}
    tell(folder.path, "skipped photos with no labels", (p.name for p in folder.photos if p.stem not in stems))
