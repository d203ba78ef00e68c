"""The text of label files, and what users are told of them."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from ml.errors import InputError

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030")


def text_of(path: Path) -> str:
    import chardet

    data = path.read_bytes()
    found = chardet.detect(data, include_encodings=ENCODINGS, compat_names=False, max_bytes=len(data) + 1)
    return data.decode(found["encoding"] or "utf-8").removesuffix("\x1a")


@contextmanager
def blaming(path: Path, format: str) -> Iterator[None]:
    """Whatever is wrong with a file's structure becomes an error that names the file."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{path} cannot be read as {format}: {error} is missing.") from error
    except (
        *(OSError, ValueError, TypeError, IndexError, AttributeError, OverflowError),
        *(RecursionError, SyntaxError, yaml.YAMLError, InputError),
    ) as error:
        raise InputError(f"{path} cannot be read as {format}: {str(error).rstrip('.')}.") from error


def some(names: Iterable[str], most: int = 5) -> str:
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


def tell(folder: Path, what: str, names: Iterable[str]) -> None:
    if listed := sorted(set(names)):
        print(f"{folder}: {what} ({len(listed)}): {some(listed)}.", file=sys.stderr)
