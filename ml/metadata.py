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
    ground_mm_per_px: float | None = None  # An orthophoto's stated pixel size.


def read_metadata(image: Image.Image, size: tuple[int, int]) -> Metadata:
    """A missing, damaged or nonsensical tag is simply unknown: it never costs the user the photo."""
    exif = _tags(image.getexif)
    camera, gps = (_tags(partial(_directory, image, ifd)) for ifd in (IFD.Exif, IFD.GPSInfo))
    latitude = _degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef), 90)
    longitude = _degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef), 180)
    if latitude is None or longitude is None or latitude == longitude == 0:  # 0, 0 is "no fix".
        latitude = longitude = None
    return Metadata(
        orientation=int(_positive(exif.get(Base.Orientation)) or 1),
        taken_at=_taken_at(camera),
        latitude=latitude,
        longitude=longitude,
        focal_length_px=_focal_length_px(camera, size),
        laser_range_m=_laser_range_m(image.info.get("xmp")),
        ground_mm_per_px=_ground_mm_per_px(exif),
    )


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


def _laser_range_m(xmp: Any) -> float | None:
    """DJI's rangefinder. Its `RelativeAltitude` is height above take-off, and is never used."""
    if not isinstance(xmp, bytes):
        return None
    status, distance = (
        re.search(rb"drone-dji:" + name + rb"""(?:=["']|>)([^"'<]*)""", xmp)
        for name in (b"LRFStatus", b"LRFTargetDistance")
    )
    if distance is None or (status and status[1] != b"Normal"):
        return None
    return _positive(distance[1])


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
