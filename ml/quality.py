"""Whether a photo can be trusted to show defects, and the finest crack that it could have shown."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ml.arrays import Plane, Rgb
from ml.scale import Scale

PROBLEMS = {
    "blurred": "It is blurred, or shows no sharp detail.",
    "dark": "It is too dark.",
    "glare": "Much of it is washed out by glare or overexposure.",
    "too_small": "It has too few pixels.",
}

MIN_SIDE_PX = 64
MAX_BLUR_PX = 3.0
DARK_LEVEL = 35  # Three quarters of a dark photo are below this.
GLARE_LEVEL, GLARE_SHARE = 250, 0.35
_PATCH_PX, _PATCHES_ACROSS = 128, 7
_SHARPEST = 6  # Percentile of the patches: one plain wall or a soft background is no fault.
_FINE, _COARSE = 1.8, 3.6
_NOISE_CURVATURE, _FAINTEST_CURVATURE = 1.5, 0.1
_SECOND = np.array([1, -2, 1], np.float32)


@dataclass(frozen=True)
class Quality:
    problems: list[str]
    blur_px: float | None  # The spread of the photo's sharpest detail: about 2 when in focus.
    finest_crack_px: float | None  # None for an unusable photo.

    @property
    def usable(self) -> bool:
        return not self.problems

    @property
    def advice(self) -> str:
        reasons = " ".join(PROBLEMS[problem] for problem in self.problems)
        return reasons and f"{reasons} Take the photo again."

    def finest_crack_mm(self, scale: Scale | None) -> float | None:
        if scale is None or self.finest_crack_px is None:
            return None
        return float(f"{self.finest_crack_px * scale.mm_per_px:.2g}")

    def as_json(self, scale: Scale | None) -> dict[str, Any]:
        return {"usable": self.usable, **vars(self), "finest_crack_mm": self.finest_crack_mm(scale)}


def judge(pixels: Rgb) -> Quality:
    """Judged on a grid of patches at native resolution: shrinking a photo would hide its blur."""
    if min(pixels.shape[:2]) < MIN_SIDE_PX:
        return Quality(["too_small"], None, None)
    patches = _patches(pixels)
    levels = np.stack(patches)[:, ::4, ::4]
    blur_px = float(np.percentile([_blur_px(patch) for patch in patches], _SHARPEST))
    failed = {
        "dark": np.percentile(levels, 75) < DARK_LEVEL,
        "glare": (levels >= GLARE_LEVEL).mean() > GLARE_SHARE,
    }
    problems = [problem for problem, fails in failed.items() if fails]
    if not problems and blur_px > MAX_BLUR_PX:  # Darkness and glare hide detail too: name the cause.
        problems = ["blurred"]
    if problems:
        return Quality(problems, round(blur_px, 2), None)
    roughness = float(np.median([_roughness(patch) for patch in patches]))
    return Quality([], round(blur_px, 2), _finest_crack_px(blur_px, roughness))


def _finest_crack_px(blur_px: float, roughness: float) -> float:
    """The width whose blurred dip still stands clear of the surface's own texture."""
    return round(max(1.0, blur_px * (0.5 + 14 * roughness)), 1)


def _patches(pixels: Rgb) -> list[Plane]:
    side = min(_PATCH_PX, *pixels.shape[:2])
    tops, lefts = (
        np.linspace(0, length - side, min(_PATCHES_ACROSS, math.ceil(length / side))).astype(int)
        for length in pixels.shape[:2]
    )
    return [
        cv2.cvtColor(pixels[top : top + side, left : left + side], cv2.COLOR_RGB2GRAY).astype(np.float32)
        for top in tops
        for left in lefts
    ]


def _blur_px(patch: Plane) -> float:
    """Smoothing weakens sharp detail far more than blurred detail.

    Taken in the worst of four directions, because camera shake blurs only one.
    """
    noise = 0.21 * float(np.abs(cv2.filter2D(patch, -1, np.outer(_SECOND, _SECOND))).mean())
    strengths = []
    for sigma in (_FINE, _COARSE):
        curvatures = _curvatures(cv2.GaussianBlur(patch, (0, 0), sigma))
        from_noise = _NOISE_CURVATURE * noise / sigma**3  # Sensor noise is sharp in any photo.
        strengths.append(np.sqrt(np.maximum(curvatures**2 - from_noise**2, 0)) + _FAINTEST_CURVATURE)
    # For a line of spread s, curvature falls as (s^2 + sigma^2)^-1.5.
    ratio = float(np.min(strengths[0] / strengths[1])) ** (2 / 3)
    return math.sqrt(np.clip((_COARSE**2 - ratio * _FINE**2) / max(ratio - 1, 1e-6), 0, 100))


def _curvatures(patch: Plane) -> Plane:
    """The strongest second derivatives across, down and along both diagonals."""
    twice = 2 * patch[6:-6:2, 6:-6:2]
    strengths = []
    for dy, dx in ((0, 1), (1, 0), (1, 1), (1, -1)):
        before, after = (patch[6 + k * dy : -6 + k * dy : 2, 6 + k * dx : -6 + k * dx : 2] for k in (-1, 1))
        strengths.append(np.abs(before + after - twice).ravel() / (dy * dy + dx * dx))
    rank = int(0.99 * twice.size)
    return np.partition(np.stack(strengths), rank, axis=1)[:, rank]


def _roughness(patch: Plane) -> float:
    """The surface's texture at a hairline's scale, as a share of its brightness."""
    texture = cv2.GaussianBlur(patch, (0, 0), 1.0) - cv2.blur(patch, (13, 13))
    return float(np.abs(texture).mean() * 1.25 / (patch.mean() + 1))
