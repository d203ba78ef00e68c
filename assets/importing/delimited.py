"""The rows of a text file, with any usual separator."""

import codecs
import csv
import io
from collections.abc import Iterator
from pathlib import Path

from assets.importing import limits
from assets.importing.options import Refusal

SEPARATORS = ",;\t|"
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030")
# Python's own codecs, which can give half a character.
_NOT_FOR_FILES = ("utf-7", "unicode-escape", "raw-unicode-escape", "punycode", "idna")

csv.field_size_limit(limits.MAX_LINE_LENGTH)


def encoding_of(path: Path) -> str:
    import chardet

    with path.open("rb") as file:
        # In a national file, the first accent may be a hundred megabytes in.
        blocks = iter(lambda: file.read(150_000) + file.readline(50_000), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    return chardet.detect(sample, include_encodings=ENCODINGS, compat_names=False)["encoding"] or ""


def lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        if codecs.lookup(encoding).name in _NOT_FOR_FILES:
            raise LookupError
        with path.open(encoding=encoding, newline="") as file:
            for line in iter(lambda: file.readline(limits.MAX_LINE_LENGTH), ""):
                if len(line) == limits.MAX_LINE_LENGTH:
                    raise Refusal(f"A line may have up to {limits.MAX_LINE_LENGTH:,} characters.")
                yield line.removeprefix("\ufeff").removesuffix("\x1a")
    except UnicodeError as error:
        raise Refusal(f"The file is not {encoding} text. Choose its encoding.", "encoding") from error
    except (LookupError, ValueError, io.UnsupportedOperation) as error:
        raise Refusal(f"There is no text encoding {encoding!r}.", "encoding") from error


def rows(text: Iterator[str], separator: str, after: int) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on. `text` starts `after` so many lines."""
    line, length = after + 1, 0

    def measured() -> Iterator[str]:
        """Through quotation marks, one row can run on over any number of lines."""
        nonlocal length
        for piece in text:
            if (length := length + len(piece)) > limits.MAX_LINE_LENGTH:
                raise Refusal(
                    f"The row at line {line} has over {limits.MAX_LINE_LENGTH:,} characters. "
                    "A quotation mark may not be closed."
                )
            yield piece

    reader = csv.reader(measured(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield line, cells
            line, length = after + reader.line_num + 1, 0
    except csv.Error as error:
        raise Refusal(
            f"Line {line} has a quotation mark that is not closed at the end of its cell."
        ) from error


def cells_of(line: str, separator: str) -> list[str]:
    """Of a row that is known to take one line."""
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
