"""A large file is stored as the parts in which it arrived. A survey's video goes once it has been read."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Protocol

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from ml.errors import InputError

PART_BYTES = 8 * 2**20
MAX_BYTES = 16 * 2**30
DIFFERS = "What was stored differs from the file. Upload it again."


class Parted(Protocol):
    """A row for such a file."""

    pk: Any
    sha256: Any
    size: Any
    received: Any


def check_size(size: int) -> None:
    if not size:
        raise InputError("The file is empty.")
    if size > MAX_BYTES:
        raise InputError(f"The video is over the limit of {MAX_BYTES // 2**30} GiB. Split it.")


def is_next(file: Parted, offset: int, content: bytes) -> bool:
    """False for a part that has arrived before. Any other but the next is refused."""
    if offset < file.received:
        return False
    due = min(PART_BYTES, file.size - file.received)
    if (offset, len(content)) != (file.received, due) or not due:
        raise InputError(f"The next part is {due} bytes, from offset {file.received}.")
    return True


def remaining(file: Parted, upload: "File[bytes]") -> Iterator[tuple[int, bytes]]:
    for offset in range(file.received, file.size, PART_BYTES):
        upload.seek(offset)
        yield offset, upload.read(PART_BYTES)


def is_intact(file: Parted) -> bool:
    with open_whole(file) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256


def store(file: Parted, offset: int, content: bytes) -> None:
    default_storage.save(part_name(file, offset), ContentFile(content))


def delete(file: Parted) -> None:
    for offset in range(0, min(file.size, MAX_BYTES), PART_BYTES):
        default_storage.delete(part_name(file, offset))


def open_whole(file: Parted) -> io.BufferedReader:
    return io.BufferedReader(_Joined(file), 2**18)


def part_name(file: Parted, offset: int) -> str:
    return f"{type(file).__name__.lower()}s/{file.pk}-{file.sha256}-{offset}"


class _Joined(io.RawIOBase):
    """The parts as one file, which ends early where one is missing."""

    def __init__(self, file: Parted) -> None:
        self._file, self._at = file, 0
        self._held, self._part = -1, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        start = {io.SEEK_SET: 0, io.SEEK_CUR: self._at, io.SEEK_END: self._file.size}[whence]
        self._at = max(start + offset, 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        number, within = divmod(self._at, PART_BYTES)
        if number != self._held:  # Opening a part in a remote store downloads all of it.
            self._held, self._part = number, b""
            name = part_name(self._file, number * PART_BYTES)
            with suppress(FileNotFoundError), default_storage.open(name) as part:
                self._part = part.read()
        content = self._part[within : within + len(buffer)]
        buffer[: len(content)] = content
        self._at += len(content)
        return len(content)
