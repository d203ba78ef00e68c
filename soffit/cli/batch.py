"""What the commands that take many photos share: finding them, and naming those that fail."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from ml.errors import InputError

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".heic", ".heif", ".hif", ".webp", ".tif", ".tiff"}
)
# Pictures that Soffit cannot read are still taken, so that they are refused by name, not passed over.
_OTHER_PICTURES = frozenset({".arw", ".avif", ".bmp", ".cr2", ".cr3", ".dng", ".gif", ".nef", ".orf", ".raf"})
_OWN_OUTPUTS = (".mask.png", ".overlay.jpg")


def photo_files(paths: Iterable[Path], also: frozenset[str] = frozenset()) -> list[Path]:
    """The files named, and the pictures at any depth in the folders, each once. `also` are more suffixes."""
    files: dict[Path, Path] = {}
    for path in paths:
        inside = [file for file in sorted(path.rglob("*")) if _is_visible(file, path)]
        found = [file for file in inside if file.suffix.lower() in SUFFIXES | _OTHER_PICTURES | also]
        if others := sorted(set(inside) - set(found)):
            names = ", ".join(file.name for file in others[:5]) + (", ..." if len(others) > 5 else "")
            say(f"{path}: passed over {len(others)} files that are not pictures ({names}).")
        for file in found if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
    if not files:
        raise InputError("There are no JPEG, PNG, HEIC, WebP or TIFF files there.")
    return list(files.values())


def _is_visible(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    return file.is_file() and not hidden and not file.name.endswith(_OWN_OUTPUTS)


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


class Failures:
    """Counts the files that failed, so that the rest are done before the exit status says so."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, file: Path | str, reason: object) -> None:
        self.count += 1
        say(f"{file}: {reason}")

    @contextmanager
    def of(self, file: Path) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(file, error)
        except OSError as error:
            self.add(file, error.strerror or error)
        except Exception as error:  # A fault of ours on one photo must not lose the rest of the batch.
            self.add(file, f"An unexpected error stopped it: {error!r}")
