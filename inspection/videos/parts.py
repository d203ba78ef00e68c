"""A video is stored as the parts in which it arrived, and only until its frames are taken."""

import io
from contextlib import suppress
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from inspection.models import Video

PART_BYTES = 8 * 2**20
MAX_BYTES = 16 * 2**30


def store(video: Video, offset: int, content: bytes) -> None:
    default_storage.save(_name(video, offset), ContentFile(content))


def delete(video: Video) -> None:
    for offset in range(0, min(video.size, MAX_BYTES), PART_BYTES):
        default_storage.delete(_name(video, offset))


def open_whole(video: Video) -> io.BufferedReader:
    return io.BufferedReader(_Joined(video), 2**18)


def _name(video: Video, offset: int) -> str:
    return f"videos/{video.pk}-{video.sha256}-{offset}"


class _Joined(io.RawIOBase):
    """The parts as one file, which ends early where one is missing."""

    def __init__(self, video: Video) -> None:
        self._video, self._at = video, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        start = {io.SEEK_SET: 0, io.SEEK_CUR: self._at, io.SEEK_END: self._video.size}[whence]
        self._at = max(start + offset, 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        within, content = self._at % PART_BYTES, b""
        with suppress(FileNotFoundError), default_storage.open(_name(self._video, self._at - within)) as part:
            part.seek(within)
            content = part.read(len(buffer))
        buffer[: len(content)] = content
        self._at += len(content)
        return len(content)
