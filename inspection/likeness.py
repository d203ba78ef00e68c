"""Whether photos were taken alike, so that one scale can be right for them all."""

import math
from collections.abc import Callable, Collection

from assets.units import show
from inspection.models import Photo

SAME_LENS = 1.03  # A ratio. Well inside the error that a typed scale is given.
SAME_DISTANCE = 1.1


def differences(photos: Collection[Photo], *, lens_matters: bool = True) -> list[str]:
    """Each with two photos as examples. A typed distance allows for the lens and the pixels by itself."""
    if len(photos) < 2:
        return []
    photos = sorted(photos, key=lambda photo: photo.pk)
    units = photos[0].survey.structure.portfolio.units
    reasons = []
    if lens_matters:
        if pair := _extremes(photos, _diagonal_px, SAME_LENS):
            sizes = (f"{photo} is {photo.width}\N{MULTIPLICATION SIGN}{photo.height}" for photo, _ in pair)
            reasons.append(f"Their sizes in pixels differ: {' and '.join(sizes)}.")
        if pair := _extremes(photos, _zoom, SAME_LENS):
            (wide, least), (close, most) = pair
            reasons.append(
                f"Their zoom differs: {close} is magnified {most / least:.2f} times as much as {wide}."
            )
        elif len({photo.focal_length_px is None for photo in photos}) > 1:
            bare = next(photo for photo in photos if photo.focal_length_px is None)
            reasons.append(f"Unlike others, {bare} does not record its zoom, or was cropped or resized.")
    if pair := _extremes(photos, lambda photo: photo.rough_distance_m, SAME_DISTANCE):
        distances = (f"{photo} was taken from {show(metres, 'm', units)}" for photo, metres in pair)
        reasons.append(f"Their distances differ: {' and '.join(distances)}.")
    elif lens_matters and (pair := _extremes(photos, _measured_mm_per_px, SAME_DISTANCE)):
        (fine, least), (coarse, most) = pair
        reasons.append(f"As measured, a pixel of {coarse} is {most / least:.2f} times one of {fine}.")
    if sum(photo.video_id is not None for photo in photos) > 1:
        reasons.append("Frames of a video share a scale only if the camera kept its distance and zoom.")
    return reasons


def _extremes(
    photos: list[Photo], measure: Callable[[Photo], float | None], ratio: float
) -> list[tuple[Photo, float]]:
    known = sorted(
        ((photo, value) for photo in photos if (value := measure(photo))), key=lambda pair: pair[1]
    )
    return [known[0], known[-1]] if known and known[-1][1] > ratio * known[0][1] else []


def _diagonal_px(photo: Photo) -> float:
    return math.hypot(photo.width, photo.height)


def _zoom(photo: Photo) -> float | None:
    return photo.focal_length_px and photo.focal_length_px / _diagonal_px(photo)


def _measured_mm_per_px(photo: Photo) -> float | None:
    if photo.calibration and photo.calibration.source == "two_points":
        return photo.calibration.mm_per_px
    found = photo.analysis and photo.analysis.found_scale
    return found["mm_per_px"] if found else None
