"""Scales from a typed value, two points, a distance, or what the photo itself holds."""

import math
from collections.abc import Sequence

from ml.errors import InputError
from ml.metadata import Metadata
from ml.photo import Photo
from ml.scale.marker import find_marker
from ml.scale.scale import Scale

# These are allowances, not measurements. Most of each is for a camera that is not square-on.
GIVEN_ERROR = 0.05
TWO_POINTS_ERROR = 0.03
DISTANCE_ERROR = 0.08
GEOTIFF_ERROR = 0.02
CLICK_ERROR_PX = 2.0
LASER_ERROR_M = 0.2
MIN_SPAN_PX = 20


def given(mm_per_px: float) -> Scale:
    return Scale(mm_per_px, "given", GIVEN_ERROR)


def from_two_points(ends: Sequence[float], length_mm: float, size: tuple[int, int]) -> Scale:
    """`ends` is x1, y1, x2, y2 in a photo of `size` (width, height)."""
    if not all(-1 <= value <= side for value, side in zip(ends, size * 2, strict=True)):
        raise InputError(f"Both points must be inside the photo, which is {size[0]}x{size[1]} pixels.")
    span_px = math.dist(ends[:2], ends[2:])
    if span_px < MIN_SPAN_PX:
        raise InputError(f"The two points must be at least {MIN_SPAN_PX} pixels apart.")
    if not length_mm > 0:
        raise InputError("The known length must be more than zero.")
    error = math.hypot(TWO_POINTS_ERROR, CLICK_ERROR_PX / span_px)
    return Scale(length_mm / span_px, "two_points", round(error, 4))


def from_distance(distance_m: float, focal_length_px: float | None) -> Scale:
    if focal_length_px is None:
        raise InputError(
            "The photo does not record its focal length and sensor size, or was cropped or resized, so a "
            "distance gives no scale. Use two points or a typed scale."
        )
    if not distance_m > 0:
        raise InputError("The distance must be more than zero.")
    return Scale(1000 * distance_m / focal_length_px, "distance", DISTANCE_ERROR)


def found_in(photo: Photo) -> Scale | None:
    """The best scale that the photo carries by itself."""
    try:
        return find_marker(photo.pixels) or _from_metadata(photo.metadata)
    except InputError:  # A tag gave an impossible size.
        return None


def _from_metadata(metadata: Metadata) -> Scale | None:
    if metadata.ground_mm_per_px:
        return Scale(metadata.ground_mm_per_px, "geotiff", GEOTIFF_ERROR)
    if metadata.laser_range_m and metadata.focal_length_px:
        mm_per_px = from_distance(metadata.laser_range_m, metadata.focal_length_px).mm_per_px
        error = math.hypot(DISTANCE_ERROR, LASER_ERROR_M / metadata.laser_range_m)
        return Scale(mm_per_px, "laser", round(error, 4))
    return None
