"""Which files are videos. Kept apart from decoding, so that asking needs no OpenCV."""

from ml.errors import InputError

VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"})
TRACK_SUFFIX = ".srt"
DEMUXERS = "mov,matroska,avi"  # FFmpeg's names for the same containers.

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")  # Old QuickTime has no `ftyp`.


def check_container(head: bytes) -> None:
    """From a file's first 12 bytes. FFmpeg would also open a playlist, and fetch whatever that names."""
    if not head:
        raise InputError("The file is empty.")
    is_avi = head[:4] == b"RIFF" and head[8:12] == b"AVI "
    if not (head[4:8] in _FIRST_BOXES or head[:4] == b"\x1a\x45\xdf\xa3" or is_avi):
        raise InputError("The file is not an MP4, MOV, MKV, WebM or AVI video.")
