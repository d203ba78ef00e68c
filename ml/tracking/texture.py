"""A surface's own pattern, with the light taken out, and how alike two views of it are."""

import cv2
import numpy as np

from ml.arrays import Plane, Points, Rgb
from ml.measuring.widths import WIDTH_MODEL

_LOGS = np.log(np.arange(256, dtype=np.float32) + 8)  # The offset quietens the noise in the darkest levels.
GAMMA = WIDTH_MODEL.gamma
FLAT = 0.004  # Of `detail`: less than this is a camera's noise.


def blur(plane: Plane, sigma: float) -> Plane:
    return cv2.GaussianBlur(plane, (0, 0), sigma)


def logs(pixels: Rgb | Plane) -> Plane:
    """In logarithms, a change of light adds and no longer multiplies."""
    return cv2.LUT(pixels, _LOGS)


def grey(pixels: Rgb) -> Plane:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def detail(pixels: Rgb, fine: float = 1.0, coarse: float = 3.5) -> Plane:
    levels = logs(grey(pixels))
    return blur(levels, fine) - blur(levels, coarse)


def pattern(band: Plane) -> Plane:
    """`detail` of about unit spread everywhere, so that no edge or print outweighs the grain."""
    return (band / (1.3 * cv2.blur(np.abs(band), (11, 11)) + FLAT)).clip(-2, 2)


def offset(template: Plane, field: Plane) -> tuple[Points, float, float]:
    """Where the template fits best from the middle of a larger field, how well, and how well elsewhere."""
    fits = cv2.matchTemplate(field, template, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(fits)
    rows, columns = fits.shape
    if not (0 < x < columns - 1 and 0 < y < rows - 1):
        return np.zeros(2), 0, 0
    sides = (fits[y, x - 1], fits[y, x + 1]), (fits[y - 1, x], fits[y + 1, x])
    between = [(after - before) / max(2 * (2 * best - before - after), 1e-6) for before, after in sides]
    fits[max(0, y - 3) : y + 4, max(0, x - 3) : x + 4] = 0
    return np.array([x - columns // 2 + between[0], y - rows // 2 + between[1]]), best, float(fits.max())


def defocus(levels: Plane, sigma: float) -> Plane:
    """Of `logs`. A lens blurs light, and blurring its logarithm instead would widen a black crack."""
    return cv2.log(blur(cv2.exp(GAMMA * levels), sigma)) / GAMMA


def likeness(ours: Plane, theirs: Plane, valid: Plane, side_px: int, flat: float = FLAT) -> Plane:
    """Of two bands of detail near each pixel: 1 if the same or both under `flat`, and 0 if unrelated."""
    weights = valid.astype(np.float32)
    # Strong marks are capped, so that one speck of dirt does not outvote the grain.
    weights /= 1 + (ours**2 + theirs**2) / (8 * np.median((ours**2 + theirs**2)[::3, ::3]) + FLAT**2)
    common, total, share = (
        cv2.blur(plane * weights, (side_px, side_px)) for plane in (2 * ours * theirs, ours**2 + theirs**2, 1)
    )
    blank = flat**2 * share
    return (common + blank) / (total + blank + 1e-12)


def contrast(ours: Plane, theirs: Plane, valid: Plane) -> float:
    """Their ratio in marks too broad for blur to weaken. A median passes over shadows' edges."""
    first, second = (detail(cv2.pyrDown(each), 2.0, 5.0) for each in (ours, theirs))
    inner = cv2.erode(valid[::2, ::2].astype(np.uint8), np.ones((9, 9), np.uint8)) > 0
    first, second = first[inner], second[inner]
    if (alike := first * second > 0).sum() < 100:
        return 1
    strong = alike & (np.abs(first + second) >= np.median(np.abs(first + second)[alike]))
    return float(np.clip(np.median(first[strong] / second[strong]), 0.6, 1.7))
