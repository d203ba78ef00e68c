"""Where a camera was at each moment of its video, from the subtitles that DJI drones and dashcams write."""

import re
from bisect import bisect_right
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from ml.errors import InputError
from ml.metadata import position

MAX_POINTS = 500_000
MAX_GAP_S = 2.5  # Further from any fix, the position is unknown.

_NUMBER = r"([-+]?\d+\.\d+)"
_CUE = re.compile(r"(?:\A|[\r\n])[ \t]*(\d{1,3}):(\d\d):(\d\d)[,.](\d{1,3})[ \t]*-->")
_CLOCK = re.compile(r"(\d{4})[-./](\d\d?)[-./](\d\d?)[ T]+(\d\d?):(\d\d):(\d\d)(?:[,.](\d{3}))?")
_LATITUDE = re.compile(rf"\blatitude\s*:\s*{_NUMBER}", re.IGNORECASE)
_LONGITUDE = re.compile(rf"\blongt?itude\s*:\s*{_NUMBER}", re.IGNORECASE)  # Some firmware misspells it.
_PAIR = re.compile(rf"\b(?:GPS|RTK)\s*\(\s*{_NUMBER}\s*,\s*{_NUMBER}\s*(?:,\s*[-+\d.]+\s*(M?))?", re.I)
_LETTERED = re.compile(r"\b([NS]):? ?(\d{1,2}\.\d{4,})°?[,\s]+([EW]):? ?(\d{1,3}\.\d{4,})")
_NMEA = re.compile(r"\$G[PN]RMC,[\d.]*,A,(\d\d)(\d\d\.\d+),([NS]),(\d{3})(\d\d\.\d+),([EW])")
_SIGNS = {"N": 1, "S": -1, "E": 1, "W": -1}


class Fix(NamedTuple):
    time_s: float  # From the start of the video.
    latitude: float | None
    longitude: float | None
    clock: str | None  # The camera's own, in ISO 8601 with no zone.


def read_srt(text: str) -> list[Fix]:
    """In order of time. A cue from before the drone found its satellites has only a clock."""
    if text.count("-->") > MAX_POINTS:
        raise InputError(f"The track has over {MAX_POINTS:,} points.")
    parts = _CUE.split(text)
    fixes = []
    for start in range(1, len(parts), 5):
        hours, minutes, seconds, fraction, body = parts[start : start + 5]
        time_s = 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")
        fix = Fix(round(time_s, 3), *_position(body), _clock(body))
        if fix.clock or fix.latitude is not None:
            fixes.append(fix)
    if not fixes:
        raise InputError(
            "The file is not a DJI or dashcam subtitle file: it holds no positions or times of day."
        )
    return sorted(fixes, key=lambda fix: fix.time_s)


def fix_at(fixes: list[Fix], time_s: float) -> Fix:
    """Between two fixes, the camera is taken to have moved evenly."""
    place = bisect_right(fixes, time_s, key=lambda fix: fix.time_s)
    near = [fix for fix in fixes[max(place - 1, 0) : place + 1] if abs(fix.time_s - time_s) <= MAX_GAP_S]
    if not near:
        return Fix(time_s, None, None, None)
    a, b = near[0], near[-1]
    clock = a.clock and datetime.fromisoformat(a.clock) + timedelta(seconds=time_s - a.time_s)
    latitude, longitude = a.latitude, a.longitude
    if a is not b and not (
        latitude is None or longitude is None or b.latitude is None or b.longitude is None
    ):
        share = (time_s - a.time_s) / (b.time_s - a.time_s)
        latitude = round(latitude + share * (b.latitude - latitude), 7)
        longitude = round(_wrapped(longitude + share * _wrapped(b.longitude - longitude)), 7)
    return Fix(time_s, latitude, longitude, clock.isoformat(timespec="seconds") if clock else None)


def _position(body: str) -> tuple[float | None, float | None]:
    if (north := _LATITUDE.search(body)) and (east := _LONGITUDE.search(body)):
        return position(float(north[1]), float(east[1]))
    if found := _LETTERED.search(body):
        return position(_SIGNS[found[1]] * float(found[2]), _SIGNS[found[3]] * float(found[4]))
    if found := _NMEA.search(body):
        return position(
            *(_SIGNS[found[at + 2]] * (int(found[at]) + float(found[at + 1]) / 60) for at in (1, 4))
        )
    if not (pair := _PAIR.search(body)):
        return None, None
    first, second = float(pair[1]), float(pair[2])
    # Longitude comes first, except on the Matrice, whose third value is a height that ends in M.
    is_latitude_first = abs(second) > 90 or (bool(pair[3]) and abs(first) <= 90)
    return position(first, second) if is_latitude_first else position(second, first)


def _clock(body: str) -> str | None:
    if found := _CLOCK.search(body):
        year, month, day, hour, minute, second, thousandths = (int(part or 0) for part in found.groups())
        with suppress(ValueError):
            if 2000 <= year <= 2100:  # An unset clock counts from 1970.
                return datetime(year, month, day, hour, minute, second, 1000 * thousandths).isoformat()
    return None


def _wrapped(degrees: float) -> float:
    return (degrees + 180) % 360 - 180
