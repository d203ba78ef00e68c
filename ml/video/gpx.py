"""The timed points of a GPX 1.0 or 1.1 file."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple
from xml.parsers import expat

from ml.errors import InputError
from ml.metadata import position
from ml.video.tracks import MAX_POINTS

MAX_DEPTH = 40
MAX_NAMES = 10_000  # Of elements and attributes. The parser keeps each one that differs.
_CHUNK_BYTES = 2**18


class Point(NamedTuple):
    moment: datetime  # In UTC.
    latitude: float
    longitude: float
    segment: int  # Nothing was recorded between one segment and the next.


class _Reader:
    """Keeps the points and builds no tree, so that nothing else in the file takes memory."""

    def __init__(self) -> None:
        self.points: list[Point] = []
        self.untimed = self._segment = 0
        self._open: list[str] = []
        self._place: dict[str, str] = {}
        self._time: list[str] = []

    def read(self, content: bytes) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = parser.AttlistDeclHandler = self._declared
        for at in range(0, len(content), _CHUNK_BYTES):
            parser.Parse(content[at : at + _CHUNK_BYTES])
            # The parser holds a tag until it ends, and may put off looking until it has twice as much.
            if len(parser.intern) > MAX_NAMES or at - parser.CurrentByteIndex > 4 * _CHUNK_BYTES:
                raise InputError("The file is XML, but not a GPX track.")
        parser.Parse(b"", True)

    def _declared(self, *declaration: Any) -> None:
        raise InputError("The file is not a readable GPX track: it declares XML entities or attributes.")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._open.append(tag := name.rpartition(":")[2])
        if len(self._open) > MAX_DEPTH:
            raise InputError("The track is nested too deeply.")
        if tag in ("trkpt", "rtept"):
            self._place, self._time = attributes, []

    def _text(self, text: str) -> None:
        if self._open[-2:] in (["trkpt", "time"], ["rtept", "time"]) and len(self._time) < 9:
            self._time.append(text)

    def _end(self, name: str) -> None:
        if (tag := self._open.pop()) in ("trkseg", "rte"):
            self._segment += 1
        elif tag in ("trkpt", "rtept"):
            if point := _point(self._place, "".join(self._time), self._segment):
                self.points.append(point)
            self.untimed += not point
            if len(self.points) + self.untimed > MAX_POINTS:
                raise InputError(f"The track has over {MAX_POINTS:,} points.")


def read_gpx(content: bytes) -> tuple[list[Point], bool]:
    """In order of time, and whether the file was whole. The parser fetches nothing."""
    reader, is_whole = _Reader(), True
    try:
        reader.read(content.lstrip())
    except (expat.ExpatError, LookupError, ValueError) as error:
        if not reader.points:
            raise InputError(f"The file is not a readable GPX track ({error}).") from error
        is_whole = False
    if not reader.points:
        is_route = reader.untimed
        cause = "Its points have no times, so it is a planned route" if is_route else "It has no track points"
        raise InputError(f"{cause}. Export the recorded track, with its times.")
    return sorted(reader.points), is_whole


def _point(place: dict[str, str], time: str, segment: int) -> Point | None:
    with suppress(ValueError, OverflowError):
        latitude, longitude = position(*(float(place.get(a, "").replace(",", ".")) for a in ("lat", "lon")))
        moment = datetime.fromisoformat(time.strip().upper())
        if latitude is not None and longitude is not None:
            return Point(
                moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC), latitude, longitude, segment
            )
    return None
