"""When, where and through what lens a photo was taken, from EXIF, drone XMP and GeoTIFF tags."""

import math
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")  # Of damaged tags.

FULL_FRAME_DIAGONAL_MM = 43.27
_MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}

_PIXEL_SCALE_TAG, _GEO_KEYS_TAG = 33550, 34735
_MODEL_TYPE_KEY, _PROJECTION_KEY, _LINEAR_UNITS_KEY = 1024, 3072, 3076
_PROJECTED = 1
_MM_PER_LINEAR_UNIT = {9001: 1000.0, 9002: 304.8, 9003: 1200_000 / 3937}
_MERCATOR_CODES = {3395, 3785, 3857}  # Their metres are true only at the equator.


@dataclass(frozen=True)
class Metadata:
    orientation: int = 1
    taken_at: datetime | None = None  # Without a zone when the camera recorded none.
    latitude: float | None = None
    longitude: float | None = None
    focal_length_px: float | None = None
    laser_range_m: float | None = None
    rough_distance_m: float | None = None  # Tells near from far, but is too rough to give a scale.
    ground_mm_per_px: float | None = None  # An orthophoto's stated pixel size.


def read_metadata(image: Image.Image, size: tuple[int, int]) -> Metadata:
    """A missing, damaged or nonsensical tag is simply unknown: it never costs the user the photo."""
    exif = _tags(image.getexif)
    camera, gps = (_tags(partial(_directory, image, ifd)) for ifd in (IFD.Exif, IFD.GPSInfo))
    xmp = _xmp_fields(image.info.get("xmp"))
    latitude, longitude = position(
        _degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef), 90),
        _degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef), 180),
    )
    if latitude is None:
        latitude, longitude = _drone_position(xmp)
    laser_range_m = _laser_range_m(xmp)
    return Metadata(
        orientation=int(_positive(exif.get(Base.Orientation)) or 1),
        taken_at=_taken_at(camera) or _created_at(xmp),
        latitude=latitude,
        longitude=longitude,
        focal_length_px=_positive(_focal_length_px(camera, size)),
        laser_range_m=laser_range_m,
        rough_distance_m=laser_range_m or _rough_distance_m(camera, xmp),
        ground_mm_per_px=_positive(_ground_mm_per_px(exif)),
    )


def position(latitude: float | None, longitude: float | None) -> tuple[float | None, float | None]:
    """Both or neither. A receiver with no fix writes 0, 0."""
    if latitude is None or longitude is None or latitude == longitude == 0:
        return None, None
    return (latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 180 else (None, None)


def _directory(image: Image.Image, ifd: int) -> dict[int, Any]:
    return image.getexif().get_ifd(ifd)


def _tags(read: Callable[[], Mapping[int, Any]]) -> dict[int, Any]:
    with suppress(Exception):  # Pillow raises errors of every type on a damaged directory.
        return dict(read())
    return {}


def _positive(value: Any) -> float | None:
    with suppress(TypeError, ValueError):
        if 0 < float(value) < math.inf:
            return float(value)
    return None


def _taken_at(camera: dict[int, Any]) -> datetime | None:
    text = str(camera.get(Base.DateTimeOriginal, "")).strip("\0 ")
    zone = str(camera.get(Base.OffsetTimeOriginal, "")).strip("\0 :")
    for ending in (zone, ""):
        with suppress(ValueError):
            return datetime.fromisoformat(re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text) + ending)
    return None


def _degrees(parts: Any, hemisphere: Any, limit: int) -> float | None:
    with suppress(TypeError, ValueError):
        degrees, minutes, seconds = map(float, parts)
        value = degrees + minutes / 60 + seconds / 3600
        if 0 <= value <= limit and (letter := str(hemisphere)[:1].upper()) in set("NSEW"):
            return round(-value if letter in "SW" else value, 7)
    return None


def _focal_length_px(camera: dict[int, Any], size: tuple[int, int]) -> float | None:
    """Unknown when the picture is not the size that the camera gave it: a crop looks like a resize."""
    shot = [_positive(camera.get(tag)) or 0 for tag in (Base.ExifImageWidth, Base.ExifImageHeight)]
    if all(shot) and not math.isclose(math.prod(shot), math.prod(size), rel_tol=0.02):
        return None
    if equivalent_mm := _positive(camera.get(Base.FocalLengthIn35mmFilm)):
        return equivalent_mm * math.hypot(*size) / FULL_FRAME_DIAGONAL_MM
    focal_mm = _positive(camera.get(Base.FocalLength))
    px_per_unit = _positive(camera.get(Base.FocalPlaneXResolution))
    mm_per_unit = _MM_PER_RESOLUTION_UNIT.get(camera.get(Base.FocalPlaneResolutionUnit, 2))
    if focal_mm and px_per_unit and mm_per_unit:
        return focal_mm * px_per_unit / mm_per_unit
    return None


def _xmp_fields(xmp: Any) -> dict[str, str]:
    """The simple properties by prefixed name, whether written as attributes or as elements."""
    text = xmp.decode(errors="replace") if isinstance(xmp, bytes) else ""
    return dict(re.findall(r"""[<\s]([\w-]{1,40}:\w{1,60})(?:=["']|>)([^"'<]*)""", text))


def _number(text: str | None) -> float | None:
    with suppress(ValueError):
        return float(text or "")
    return None


def _created_at(xmp: dict[str, str]) -> datetime | None:
    """An editor's `CreateDate` may be that of its own file, so only a drone's counts."""
    is_drone = any(name.startswith("drone-") for name in xmp)
    with suppress(ValueError):
        text = xmp.get("exif:DateTimeOriginal") or (xmp.get("xmp:CreateDate", "") if is_drone else "")
        if "T" in text and (moment := datetime.fromisoformat(text)).year > 1970:  # Or the clock was unset.
            return moment
    return None


def _drone_position(xmp: dict[str, str]) -> tuple[float | None, float | None]:
    east = xmp.get("drone-dji:GpsLongitude") or xmp.get(
        "drone-dji:GpsLongtitude"
    )  # As older firmware has it.
    return position(_number(xmp.get("drone-dji:GpsLatitude")), _number(east))


def _laser_range_m(xmp: dict[str, str]) -> float | None:
    """DJI's rangefinder. Its `RelativeAltitude` is height above take-off, and never gives a scale."""
    is_sound = xmp.get("drone-dji:LRFStatus", "Normal") == "Normal"
    return _positive(xmp.get("drone-dji:LRFTargetDistance")) if is_sound else None


def _rough_distance_m(camera: dict[int, Any], xmp: dict[str, str]) -> float | None:
    """Where the lens was focused, or the height of a drone that looks down."""
    focus_m = _positive(camera.get(Base.SubjectDistance))
    if focus_m and focus_m < 1000:  # Infinity is written as a huge number.
        return focus_m
    looks_down = (_number(xmp.get("drone-dji:GimbalPitchDegree")) or 0) < -70
    return _positive(xmp.get("drone-dji:RelativeAltitude")) if looks_down else None


def _ground_mm_per_px(tags: dict[int, Any]) -> float | None:
    """Only for square pixels in a projection whose units are stated lengths on the ground."""
    size, directory = tags.get(_PIXEL_SCALE_TAG), tags.get(_GEO_KEYS_TAG)
    if not (isinstance(size, tuple) and isinstance(directory, tuple) and len(size) >= 2):
        return None
    keys = dict(zip(directory[4::4], directory[7::4], strict=False))
    if keys.get(_MODEL_TYPE_KEY) != _PROJECTED or keys.get(_PROJECTION_KEY) in _MERCATOR_CODES:
        return None
    mm_per_unit = _MM_PER_LINEAR_UNIT.get(keys.get(_LINEAR_UNITS_KEY, 0))
    across, down = _positive(size[0]), _positive(size[1])
    if mm_per_unit and across and down and math.isclose(across, down, rel_tol=0.005):
        return across * mm_per_unit
    return None
