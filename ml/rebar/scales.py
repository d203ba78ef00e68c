"""Scales in a laboratory, where the camera is square-on and so their allowances are smaller than on site."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ml.errors import InputError
from ml.photo import Source, opened
from ml.rebar.steel import MM_PER_INCH
from ml.scale import Scale, sources
from ml.scale.scale import SOURCES as SITE_SOURCES

SOURCES = SITE_SOURCES | {"scanner": "Scanner's resolution"}
SOURCES_BESIDE_THE_BAR = {"marker", "two_points"}  # These may lie lower than the cut face.
# Allowances for a length, not measurements. An area has twice as much.
GIVEN_ERROR = RULER_ERROR = 0.01
SCANNER_ERROR = 0.005
DPI_RANGE = (150, 20_000)  # Files that were never scanned state 72 or 96.
FOCAL_LENGTH_ERROR = 0.2  # A lens's stated length is that at infinity.
MAX_FACE_HEIGHT_MM = 500


def given(mm_per_px: float) -> Scale:
    return Scale(mm_per_px, "given", GIVEN_ERROR)


def from_ruler(ends: Sequence[float], length_mm: float, size: tuple[int, int]) -> Scale:
    scale = sources.from_two_points(ends, length_mm, size)
    error = math.hypot(RULER_ERROR, sources.CLICK_ERROR_PX * scale.mm_per_px / length_mm)
    return replace(scale, relative_error=round(error, 4))


def from_scanner(dpi: float) -> Scale:
    least, most = DPI_RANGE
    if not least <= dpi <= most:
        raise InputError(f"A scanner's resolution must be from {least} to {most:,} dpi, not {dpi:g}.")
    return Scale(MM_PER_INCH / dpi, "scanner", SCANNER_ERROR)


def stated_dpi(source: Source, focal_length_px: float | None) -> int | None:
    """Only ever a suggestion: editors and cameras write a resolution too, and it means nothing."""
    with opened(source) as image:
        across, down = map(float, image.info.get("dpi", (0, 0)))
    is_plausible = DPI_RANGE[0] <= across + 0.5 <= DPI_RANGE[1] and abs(across - down) < 0.5
    return round(across) if is_plausible and not focal_length_px else None


def at_the_face(
    scale: Scale, height_mm: float, focal_length_px: float | None, size: tuple[int, int]
) -> Scale:
    """A face that stands above the marker or the ruler is nearer the camera, and so looks larger."""
    if not height_mm or scale.source not in SOURCES_BESIDE_THE_BAR:
        return scale
    if not focal_length_px:
        raise InputError(
            "The picture does not record its focal length, so the height of the face cannot be allowed "
            "for. Raise the marker or the ruler to the level of the face, and give no height."
        )
    share = height_mm / _camera_height_mm(scale, focal_length_px, size)
    if share > 0.5:
        raise InputError("That height would put the face more than half way to the camera. Check it.")
    homography = scale.homography and (np.diag([1 - share, 1 - share, 1]) @ scale.homography).tolist()
    error = round(math.hypot(scale.relative_error, FOCAL_LENGTH_ERROR * share), 4)
    return Scale(scale.mm_per_px * (1 - share), scale.source, error, homography)


def _camera_height_mm(scale: Scale, focal_length_px: float, size: tuple[int, int]) -> float:
    if scale.homography is None:
        return focal_length_px * scale.mm_per_px
    lens = np.array([[focal_length_px, 0, size[0] / 2], [0, focal_length_px, size[1] / 2], [0, 0, 1]])
    across, down, origin = np.linalg.inv(scale.homography @ lens).T
    normal = np.cross(across, down)  # Its length is the square of the homography's unknown factor.
    return float(abs(origin @ normal) / np.linalg.norm(normal) ** 1.5)
