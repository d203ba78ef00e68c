"""The files of a drive: what each says of its length, time and place, without its pixels."""

import io
import json
import mimetypes
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ml.errors import InputError
from ml.metadata import read_metadata
from ml.photo import opened
from ml.video.containers import recorded_at, role_of
from ml.video.gpx import read_gpx
from ml.video.reading import open_clip
from ml.video.tracks import read_srt

MAX_TRACK_BYTES = 64 * 2**20
MAX_MINUTES = 240


@dataclass(frozen=True)
class Source:
    """A video, or one picture."""

    name: str
    duration_s: float | None = None  # None for a picture.
    clock: str | None = None  # When it began, in ISO 8601. A camera's may have no zone, or the wrong one.
    latitude: float | None = None
    longitude: float | None = None


@dataclass(frozen=True)
class Track:
    name: str
    rows: list[list[float]]  # As `Journey` takes them.
    clock: str | None  # At time 0. None for subtitles, whose times are those of their video.
    is_whole: bool = True


def read_source(name: str, stream: io.BufferedIOBase) -> Source:
    if role_of(name) == "video":
        with open_clip(stream, MAX_MINUTES) as clip:
            duration_s = clip.duration_s or clip.measure_s()
        return Source(name, round(duration_s, 3), _written(recorded_at(stream)))
    file: Any = stream
    try:
        with opened(file) as image:
            tags = read_metadata(image, image.size)
    except InputError as error:
        if (mimetypes.guess_type(name)[0] or "").startswith("image/"):
            raise
        raise InputError(
            "The file is not an MP4, MOV, MKV, WebM or AVI video, a GPX or SRT track, or a readable picture."
        ) from error
    return Source(name, None, _written(tags.taken_at), tags.latitude, tags.longitude)


def read_track(name: str, stream: io.BufferedIOBase) -> Track:
    """GPX or subtitles, whatever its name says."""
    content = stream.read(MAX_TRACK_BYTES + 1)
    if len(content) > MAX_TRACK_BYTES:
        raise InputError(f"The track is over the limit of {MAX_TRACK_BYTES // 2**20} MiB.")
    if not content.strip():
        raise InputError("The file is empty.")
    text = content.decode(json.detect_encoding(content), errors="replace")
    if text.lstrip().startswith("<") or name.lower().endswith(".gpx"):
        points, is_whole = read_gpx(content)
        start = points[0].moment
        rows = [[(moment - start).total_seconds(), *rest] for moment, *rest in points]
        return Track(name, rows, start.isoformat(), is_whole)
    rows = [
        [fix.time_s, fix.latitude, fix.longitude, 0]
        for fix in read_srt(text)
        if fix.latitude is not None and fix.longitude is not None
    ]
    if not rows:
        raise InputError("The subtitles hold no positions: the camera had no satellite fix.")
    return Track(name, rows, None)


def _written(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None
