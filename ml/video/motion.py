"""How the view moves between frames. A move is a 3x3 similarity, in the pixels of `small` pictures."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.arrays import Plane, Points, Rgb
from ml.photo import resize, shrink

Move: TypeAlias = NDArray[Any]

SMALL_PX = 320
_DETAIL_PX = 1280
_MIN_POINTS = 20
_JITTER_PX = 0.4
_FLOW: dict[str, Any] = {"winSize": (17, 17), "maxLevel": 4, "minEigThreshold": 1e-5}


def look(pixels: Rgb) -> tuple[Plane, float]:
    """A small grey copy, and a sharpness that means something only beside that of a similar view."""
    grey = shrink(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), _DETAIL_PX)
    # The weaker direction, because shake blurs only one.
    detail = min(cv2.norm(cv2.Sobel(grey, cv2.CV_16S, dx, dy), cv2.NORM_L2SQR) for dx, dy in ((2, 0), (0, 2)))
    height, width = (max(8, round(side * SMALL_PX / max(grey.shape))) for side in grey.shape)
    return resize(grey, width, height), float(np.sqrt(detail / grey.size))


def grid(shape: tuple[int, ...], inset: float, across: int) -> Points:
    steps = np.linspace(inset, 1 - inset, across)
    return np.stack(np.meshgrid(steps * shape[1], steps * shape[0]), -1).reshape(-1, 2)


def moved(points: Points, move: Move) -> Points:
    return points @ move[:2, :2].T + move[:2, 2]


def follow(before: Plane, after: Plane) -> tuple[Move, float] | None:
    """From `after` to `before`, with the strain: how far, in views, parts of the scene moved otherwise."""
    before, after = (cv2.GaussianBlur(each, (0, 0), 1.2) for each in (before, after))
    start = grid(before.shape, 0.06, 12).astype(np.float32)
    end, found, _ = cv2.calcOpticalFlowPyrLK(before, after, start, start.copy(), **_FLOW)
    back, returned, _ = cv2.calcOpticalFlowPyrLK(after, before, end, end.copy(), **_FLOW)
    sure = np.logical_and(found, returned).ravel() & (np.linalg.norm(back - start, axis=1) < 1)
    move = _fit(end[sure], start[sure])
    if move is None:
        is_blank = cv2.absdiff(before, after).mean() < 1.5  # A lens cap or the sky.
        return (np.eye(3), 0.0) if is_blank else None
    misfit_px = np.percentile(np.linalg.norm(moved(end[sure], move) - start[sure], axis=1), 90)
    return move, max(float(misfit_px) - _JITTER_PX, 0) / SMALL_PX


def recognise(first: Plane, second: Plane) -> Move | None:
    """From `first` to `second`, if they show the same place, however far the view has shifted."""
    orb = cv2.ORB.create(600, nlevels=4, edgeThreshold=15, patchSize=15, fastThreshold=5)
    (places, marks), (other_places, other_marks) = (
        orb.detectAndCompute(cv2.equalizeHist(each), None) for each in (first, second)
    )
    if min(len(places), len(other_places)) < _MIN_POINTS:
        return None
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(marks, other_marks)
    move = _fit(
        np.array([places[pair.queryIdx].pt for pair in pairs]),
        np.array([other_places[pair.trainIdx].pt for pair in pairs]),
    )
    return move if move is not None and _agree(first, second, move) else None


def _agree(first: Plane, second: Plane, move: Move) -> bool:
    """All over their overlap. A distant hill, or the outline of a pier, would match in other places too."""
    size = second.shape[::-1]
    a, b = (
        cv2.GaussianBlur(each, (0, 0), 2) - cv2.GaussianBlur(each, (0, 0), 8)
        for each in (first.astype(np.float32), second.astype(np.float32))
    )
    a, overlap = (np.asarray(cv2.warpAffine(each, move[:2], size), float) for each in (a, np.ones_like(a)))
    b = b * overlap
    both, of_a, of_b = (cv2.blur(product, (25, 25)) for product in (a * b, a * a, b * b))
    has_detail = (overlap > 0.99) & (of_a + of_b > 0.1)
    return bool(has_detail.any() and (both > 0.6 * np.sqrt(np.abs(of_a * of_b)))[has_detail].mean() > 0.85)


def _fit(source: Points, target: Points) -> Move | None:
    if len(source) < _MIN_POINTS:
        return None
    move, agreed = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=2)
    if move is None or agreed.sum() < _MIN_POINTS or not 0.25 < np.linalg.det(move[:, :2]) < 4:
        return None
    return np.vstack([move, (0, 0, 1)])
