"""The timed points of a GPX 1.0 or 1.1 file."""

import io
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple
from xml.etree import ElementTree

from ml.errors import InputError
from ml.metadata import position

MAX_POINTS = 500_000
MAX_DEPTH = 40


class Point(NamedTuple):
    moment: datetime  # In UTC.
    latitude: float
    longitude: float
    segment: int  # Nothing was recorded between one segment and the next.


def read_gpx(content: bytes) -> tuple[list[Point], bool]:
    """In order of time, and whether the file was whole. The parser fetches no outside entity."""
    points: list[Point] = []
    segment = untimed = depth = 0
    is_whole = True
    try:
        for event, element in ElementTree.iterparse(io.BytesIO(content.lstrip()), ("start", "end")):
            depth += 1 if event == "start" else -1
            if depth > MAX_DEPTH or len(points) > MAX_POINTS:
                raise InputError(f"The track is nested too deeply, or has over {MAX_POINTS:,} points.")
            tag = element.tag.rpartition("}")[2] if event == "end" else ""
            if tag in ("trkseg", "rte"):
                segment += 1
            elif tag in ("trkpt", "rtept"):
                if point := _point(element, segment):
                    points.append(point)
                untimed += not point
            if tag in ("trkpt", "rtept", "wpt", "trkseg", "rte"):
                element.clear()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        if not points:
            raise InputError(f"The file is not a readable GPX track ({error}).") from error
        is_whole = False
    if not points:
        cause = "Its points have no times, so it is a planned route" if untimed else "It has no track points"
        raise InputError(f"{cause}. Export the recorded track, with its times.")
    return sorted(points), is_whole


def _point(element: ElementTree.Element, segment: int) -> Point | None:
    with suppress(ValueError, OverflowError):
        latitude, longitude = position(*(float(element.get(a, "").replace(",", ".")) for a in ("lat", "lon")))
        moment = datetime.fromisoformat(element.findtext("{*}time", "").strip().upper())
        if latitude is not None and longitude is not None:
            return Point(
                moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC), latitude, longitude, segment
            )
    return None
