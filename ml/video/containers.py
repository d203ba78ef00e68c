"""Which files are videos. Kept apart from decoding, so that asking needs no OpenCV."""

import io
from datetime import UTC, datetime, timedelta
from pathlib import PurePath

from ml.errors import InputError

VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"})
TRACK_SUFFIX = ".srt"
DRIVE_TRACK_SUFFIXES = frozenset({".gpx", TRACK_SUFFIX})
DEMUXERS = "mov,matroska,avi"  # FFmpeg's names for the same containers.

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")  # Old QuickTime has no `ftyp`.
_EPOCH = datetime(1904, 1, 1, tzinfo=UTC)
_MAX_BOXES = 1000


def role_of(name: str) -> str:
    """Among the files of a drive along a road."""
    suffix = PurePath(name).suffix.lower()
    return "track" if suffix in DRIVE_TRACK_SUFFIXES else "video" if suffix in VIDEO_SUFFIXES else "picture"


def check_container(head: bytes) -> None:
    """From a file's first 12 bytes. FFmpeg would also open a playlist, and fetch whatever that names."""
    if not head:
        raise InputError("The file is empty.")
    is_avi = head[:4] == b"RIFF" and head[8:12] == b"AVI "
    if not (head[4:8] in _FIRST_BOXES or head[:4] == b"\x1a\x45\xdf\xa3" or is_avi):
        raise InputError("The file is not an MP4, MOV, MKV, WebM or AVI video.")


def recorded_at(stream: io.BufferedIOBase) -> datetime | None:
    """The creation time in an MP4 or MOV file's movie header, unless the camera's clock was unset."""
    at = 0
    for _ in range(_MAX_BOXES):
        stream.seek(at)
        head = stream.read(32)
        size, kind, body = int.from_bytes(head[:4]), head[4:8], 8
        if size == 1:
            size, body = int.from_bytes(head[8:16]), 16
        if kind == b"mvhd" and len(head) == 32:
            seconds = int.from_bytes(head[body + 4 : body + (12 if head[body] else 8)])
            moment = _EPOCH + timedelta(seconds=min(seconds, 2**33))
            return moment if 2005 <= moment.year <= 2100 else None
        if not body <= size < 2**40:
            break
        at += body if kind == b"moov" else size
    return None
