"""The classical crack detectors, which the networks are compared with. Each has one level to choose."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from skimage import filters

from ml.arrays import Plane, Rgb

BLOT_PX = 41


def _edges(operator: Callable[[Plane], Plane], grey: Plane, level: float) -> Plane:
    return _closed(operator(grey.astype(np.float32)) > level)


def _canny(grey: Plane, level: float) -> Plane:
    return _closed(cv2.Canny(grey, level / 2, level) > 0)


def _otsu(grey: Plane, level: float) -> Plane:
    """Darker than this share of Otsu's threshold."""
    return np.asarray(grey < level * cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[0])


def _adaptive(grey: Plane, level: float) -> Plane:
    return cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 31, level) > 0


def _closed(edges: Plane) -> Plane:
    """A crack has an edge on each side."""
    return cv2.morphologyEx(edges.view(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)) > 0


_FILTERS: dict[str, Callable[[Plane, float], Plane]] = {
    "canny": _canny,
    "sobel": partial(_edges, filters.sobel),
    "prewitt": partial(_edges, filters.prewitt),
    "otsu": _otsu,
    "adaptive": _adaptive,
}


def marked(name: str, pixels: Rgb, level: float, least_px: float) -> Plane:
    """What the filter takes for cracks, without the specks, and without blots too wide to be one."""
    mask = _FILTERS[name](cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (0, 0), 1.2), level)
    mask &= ~cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((BLOT_PX,) * 2, np.uint8)).view(
        bool
    )
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return np.asarray((stats[:, cv2.CC_STAT_AREA] >= least_px)[labels.astype(np.intp)] & mask)
