"""Synthetic concrete and cracks of known size, for training, the demo and tests."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from ml.arrays import Plane, Points, Rgb, Values
from ml.scale import marker

PATH_STEP_PX = 0.25


def smooth_noise(rng: Generator, height: int, width: int, cell_px: float) -> Plane:
    """Noise of about unit spread whose blobs are `cell_px` across."""
    cells = (int(height / cell_px) + 2, int(width / cell_px) + 2)
    coarse = rng.standard_normal(cells, dtype=np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def concrete(rng: Generator, height: int, width: int) -> Rgb:
    """A cast surface with mottling, grain and blowholes."""
    grey = np.full((height, width), rng.uniform(150, 175), np.float32)
    for cell_px, strength in ((400, 7), (90, 4), (20, 3), (5, 3), (2, 3.5)):
        grey += strength * smooth_noise(rng, height, width, cell_px)
    holes = np.zeros((height, width), np.uint8)
    for _ in range(height * width // 25_000):
        centre = (int(rng.integers(width)), int(rng.integers(height)))
        radius = int(rng.integers(1, 6))
        axes = (radius, radius + int(rng.integers(2)))
        cv2.ellipse(holes, centre, axes, rng.uniform(0, 180), 0, 360, int(rng.integers(40, 130)), -1)
    grey *= 1 - cv2.GaussianBlur(holes, (0, 0), 1.0) / np.float32(255)
    return np.clip(grey[..., None] * np.array([1.02, 1.0, 0.95], np.float32), 0, 255).astype(np.uint8)


def crack_path(
    rng: Generator,
    start: tuple[float, float],
    end: tuple[float, float],
    roughness: float = 0.13,
    width_px: float = 0,
) -> Points:
    """A wandering line, by midpoint displacement, with points `PATH_STEP_PX` apart.

    Given the crack's `width_px`, it has no zigzags too small to show in a band that wide.
    """
    path = np.array([start, end], np.float64)
    while np.linalg.norm(steps := np.diff(path, axis=0), axis=1).mean() > max(7, 2 * width_px):
        # Cracks run fairly straight overall and are jagged at the scale of the aggregate.
        damping = np.minimum(1, (40 / np.linalg.norm(steps, axis=1, keepdims=True)) ** 0.3)
        sideways = steps[:, ::-1] * (1, -1) * rng.normal(0, roughness, (len(steps), 1)) * damping
        path = np.insert(path, np.arange(1, len(path)), path[:-1] + steps / 2 + sideways, axis=0)
    along = np.r_[0, np.cumsum(np.linalg.norm(steps, axis=1))]
    at = np.arange(0, along[-1], PATH_STEP_PX)
    return np.column_stack([np.interp(at, along, path[:, axis]) for axis in (0, 1)])


def coverage(shape: tuple[int, int], path: Points, width_px: float | Values) -> Plane:
    """The share of each pixel that a band along `path` covers; exact below one pixel too."""
    half_px = np.broadcast_to(np.asarray(width_px) / 2, len(path))
    near = np.zeros(shape, np.uint8)
    cv2.polylines(near, [path.round().astype(np.int32)], False, 1, int(2 * half_px.max()) + 5)
    ys, xs = np.nonzero(near)
    distance, nearest = KDTree(path).query(np.column_stack([xs, ys]))
    covered = np.zeros(shape, np.float32)
    half = half_px[nearest]
    covered[ys, xs] = (half - distance + 0.5).clip(0, 1) - (0.5 - half - distance).clip(0, 1)
    return covered


def darken(pixels: Rgb, covered: Plane, depth: float | Plane = 0.8, blur_px: float = 0.7) -> Rgb:
    """Cut `covered` into a picture, as a lens would blur it. `depth` 1 is black."""
    shade = 1 - cv2.GaussianBlur(covered * depth, (0, 0), blur_px)
    return np.clip(pixels * shade[..., None] + 0.5, 0, 255).astype(np.uint8)


def with_marker_card(pixels: Rgb, card_to_photo: Plane) -> Rgb:
    """The marker card laid on the surface. The homography takes its millimetres to pixels."""
    px_per_mm = 10
    card = np.full([round(side * px_per_mm) for side in marker.CARD_MM[::-1]], 238, np.uint8)
    cell_px = round(marker.MARKER_MM * px_per_mm / marker.CELLS)
    for marker_id, (x_mm, y_mm) in marker.MARKERS_AT_MM.items():
        black = marker.marker_cells(marker_id).repeat(cell_px, 0).repeat(cell_px, 1)
        card[round(y_mm * px_per_mm) :, round(x_mm * px_per_mm) :][: len(black), : len(black)][black] = 25
    to_mm = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, px_per_mm]]) / px_per_mm
    source = cv2.merge([cv2.GaussianBlur(card, (0, 0), 1.5)] * 3)
    size = pixels.shape[1::-1]
    return cv2.warpPerspective(
        source, card_to_photo @ to_mm, size, pixels.copy(), borderMode=cv2.BORDER_TRANSPARENT
    )
