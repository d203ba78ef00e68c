"""Where a data set keeps its splits, its photos and its labels."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PureWindowsPath

from ml.errors import InputError
from ml.labels.names import Classes, meaning, words
from ml.labels.text import blaming, some, text_of

SPLITS = {"train": 0, "training": 0, "val": 1, "valid": 1, "validation": 1, "test": 2, "testing": 2}
TEST = 2
PHOTO_WORDS = {"image", "images", "img", "imgs", "photos", "jpegimages"}
LABEL_WORDS = {
    *("mask", "masks", "label", "labels", "lab", "annotation", "annotations", "ann"),
    *("gt", "groundtruth", "truth", "segmentationclass"),
}
PICTURES = {".jpg", ".jpeg", ".png", ".heic", ".heif", ".webp", ".tif", ".tiff", ".bmp"}
CLASS_LISTS = ("classes.txt", "obj.names", "class_names.txt", "labels.txt")
_MASK_SUFFIX = re.compile(r"[ ._-](mask|gt|label|lab|seg)$", re.IGNORECASE)
_FILLER = (
    PHOTO_WORDS
    | LABEL_WORDS
    | {"ground", "set", "data", "dataset", "obj", "instances", "coco", "via", "region"}
)


def split_of(name: str) -> int | None:
    """0, 1 or 2, for a name such as `Train`, `val2017`, `test_img` or `instances_test`."""
    rest = [word for word in re.findall("[a-z]+", name.lower()) if word not in _FILLER]
    return SPLITS.get(rest[0]) if len(rest) == 1 else None


def halves(folder: Path) -> tuple[list[Path], list[Path], list[Path]]:
    """The training, validation and test splits under a data set's root, each fit for `labelled_in`.

    A split is a folder or, where all photos lie together, the COCO file or VOC list that names its photos.
    """
    if not folder.exists():
        raise InputError(f"There is no folder {folder}.")
    found: tuple[list[Path], list[Path], list[Path]] = ([], [], [])
    parents = list(_walk(folder))
    for parent in parents:
        for child in _children(parent):
            if child.is_dir() and (split := split_of(child.name)) is not None and not _has_photo_twin(child):
                found[split].append(child)
    files = [path for parent in parents for path in _children(parent)]
    photos = {path.stem for path in files if path.suffix.lower() in PICTURES}
    if not any(found):
        lists = [path for path in files if _is_split_list(path) and path.stem not in photos]
        for path in lists:
            if path.parent == lists[0].parent:  # VOC lists the same photos again for each task.
                found[split_of(path.stem) or 0].append(path)
    if not found[0] and (not any(found) or (photos and all(p.is_dir() for p in found[1] + found[2]))):
        found[0].append(folder)
    return found


def classes_in(folder: Path) -> list[tuple[Path, str]]:
    """Each picture with the lower-case name of the class folder that holds it."""
    found = [
        (path, child.name.lower())
        for child in _children(folder)
        if child.is_dir() and split_of(child.name) is None
        for path in _files(child)
        if path.suffix.lower() in PICTURES
    ]
    parents = {name for path, _ in found for name in path.relative_to(folder).parts[:-1]}
    return [] if any(_says(name, PHOTO_WORDS | LABEL_WORDS) for name in parents) else found


class Folder:
    """The files of one split. Of a VOC set, those in the `listing`, or else all but the test photos."""

    def __init__(self, path: Path, listing: Path | None = None) -> None:
        self.path = Path(os.path.abspath(path))  # noqa: PTH100  Its parents' names matter; links stay.
        self.split = split_of(self.path.name)
        self.files = _files(path)
        self._mask_files = {file for file in self.files if _is_mask(file.relative_to(path))}
        for twin in _twins(self.path, LABEL_WORDS):
            self.files += (files := _files(twin))
            self._mask_files.update(files)
        tests = [file for file in self.files if is_voc_list(file) and split_of(file.stem) == TEST]
        if listing or tests:
            stems = set().union(*map(_stems_in, [listing] if listing else tests))
            self.files = [
                file
                for file in self.files
                if (_key(file.stem) in stems) == bool(listing) or file.name.lower() in CLASS_LISTS
            ]

    def ending(self, *suffixes: str) -> list[Path]:
        return [file for file in self.files if file.suffix.lower() in suffixes]

    @cached_property
    def masks(self) -> list[Path]:
        return [file for file in self.ending(*PICTURES) if file in self._mask_files]

    @cached_property
    def photos(self) -> list[Path]:
        return [file for file in self.ending(*PICTURES) if file not in self._mask_files]

    @cached_property
    def classes(self) -> Classes:
        path = self.nearest(*CLASS_LISTS)
        return Classes.read(path) if path else Classes()

    @cached_property
    def sole_class(self) -> str:
        """For labels that name none: the one in `classes.txt`, or that the folder is named after."""
        listed = [name for name in self.classes.names if self.classes.meaning(name) != 0]
        if listed:
            return listed[0] if len(listed) == 1 else ""
        return self._upwards[-1].name if meaning(self._upwards[-1].name) else ""

    def nearest(self, *names: str) -> Path | None:
        """A file that describes the set: within the split, or between it and the set's root."""
        above = [path for parent in (*self._upwards[1:], self.path.parent) for path in _children(parent)]
        near = [*sorted(self.files, key=lambda file: len(file.parts)), *above]
        return next((path for name in names for path in near if path.name.lower() == name), None)

    def outside_files(self) -> list[Path]:
        """As COCO has them: `annotations/instances_train.json`, for the photos in `train`."""
        beside = [path for parent in self._upwards[1:] for path in _children(parent)]
        beside += [path for each in beside if _says(each.name, LABEL_WORDS) for path in _children(each)]
        named = [path for path in beside if path.suffix.lower() == ".json"]
        return [path for path in named if self.split is not None and split_of(path.stem) == self.split]

    def owns(self, file: Path) -> bool:
        """Whether a file of many photos' labels is for this folder, and not for a split within it."""
        split = split_of(file.stem)
        if split is None or self.split is not None:
            return split != TEST or self.split == TEST
        return split != TEST and not any(path.is_dir() for path in halves(self.path)[split])

    def photo_named(self, written: str, label: Path) -> Path | None:
        """By a path that a label file gives, which may be another machine's."""
        path = PureWindowsPath(written)
        beside = Path(os.path.normpath(label.parent.joinpath(*path.parts)))
        if not path.anchor and beside.suffix.lower() in PICTURES and os.path.isfile(beside):  # noqa: PTH113
            return beside
        stem = path.stem if path.suffix.lower() in PICTURES else path.name
        return self._best(self._by_stem[_key(stem)], label.parts[:-1] + path.parts, label)

    def photo_of(self, label: Path) -> Path | None:
        """By the name of its own label file or mask."""
        is_mask = label.suffix.lower() in PICTURES
        stems = (label.stem, _MASK_SUFFIX.sub("", label.stem), Path(label.stem).stem)
        for stem in stems if Path(label.stem).suffix.lower() in PICTURES else stems[:2]:
            fit = [path for path in self._by_stem[_key(stem)] if not (is_mask and path in self._mask_files)]
            if fit:
                return self._best(fit, label.parts[:-1], label)
        return None

    @cached_property
    def _upwards(self) -> list[Path]:
        """From the split's folder up to the set's root."""
        if self.split is None:
            return [self.path]
        return [self.path, *list(self.path.parents)[: 2 if _says(self.path.parent.name, PHOTO_WORDS) else 1]]

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in self.ending(*PICTURES):
            index[_key(path.stem)].append(path)
        return index

    def _best(self, namesakes: list[Path], hints: tuple[str, ...], label: Path) -> Path | None:
        def rank(path: Path) -> tuple[bool, int, bool]:
            shared = {*map(_key, path.parts)} & {*map(_key, hints)}
            return path not in self._mask_files, len(shared), _says(path.parent.name, PHOTO_WORDS)

        top = max(map(rank, namesakes), default=None)
        best = [path for path in namesakes if rank(path) == top]
        if len(best) > 1:
            raise InputError(f"{label.name} could be of any of {some(map(str, best))}. Rename all but one.")
        return best[0] if best else None


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()  # macOS stores accents decomposed.


def _says(name: str, role: set[str]) -> bool:
    return not role.isdisjoint(words(name))


def _is_mask(relative: Path) -> bool:
    """By its suffix, or else by the nearest folder that says what it holds."""
    telling = [name for name in relative.parts[:-1] if _says(name, LABEL_WORDS | PHOTO_WORDS)]
    return bool(_MASK_SUFFIX.search(relative.stem) or (telling and _says(telling[-1], LABEL_WORDS)))


def is_voc_list(path: Path) -> bool:
    return path.suffix.lower() == ".txt" and path.absolute().parent.parent.name.lower() == "imagesets"


def _stems_in(listing: Path) -> set[str]:
    with blaming(listing, "a list of photos"):
        return {_key(line.strip()) for line in text_of(listing).splitlines()}


def _is_split_list(path: Path) -> bool:
    is_whole_set = path.suffix.lower() == ".json" and re.fullmatch(r"\D*(20\d\d)?\D*", path.stem)
    return bool(is_voc_list(path) or is_whole_set) and split_of(path.stem) is not None


def _twins(folder: Path, role: set[str]) -> list[Path]:
    """The other folders of a split: `labels/train` for `images/train`, or `train_lab` for `train_img`."""
    if (split := split_of(folder.name)) is None:
        return []
    if _says(folder.parent.name, PHOTO_WORDS | LABEL_WORDS) and len(words(folder.parent.name)) == 1:
        homes = [each for each in _children(folder.parent.parent) if _says(each.name, role)]
        others = [path for home in homes for path in _children(home) if _key(path.name) == _key(folder.name)]
    else:
        others = [path for path in _children(folder.parent) if _says(path.name, role)]
    return [path for path in others if path != folder and path.is_dir() and split_of(path.name) == split]


def _has_photo_twin(folder: Path) -> bool:
    is_of_labels = _says(folder.name, LABEL_WORDS) or _says(folder.parent.name, LABEL_WORDS)
    return is_of_labels and bool(_twins(folder.absolute(), PHOTO_WORDS))


def _children(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.name != "__MACOSX")


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The folder and those within it, but never a split's."""
    if (real := folder.resolve()) not in above:
        yield folder
        for child in _children(folder):
            if child.is_dir() and split_of(child.name) is None:
                yield from _walk(child, above | {real})


def _files(folder: Path) -> list[Path]:
    return [path for parent in _walk(folder) for path in _children(parent) if path.is_file()]
