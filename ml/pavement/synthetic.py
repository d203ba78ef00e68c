"""Synthetic cracks and clutter, drawn onto real sound road.

Each kind is drawn onto the road of every camera, so that no camera gives a kind away.
"""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial import Voronoi

from ml.arrays import Plane, Points
from ml.synthetic import smooth_noise


def add_cracks(rng: Generator, grey: Plane, kind: str, *, forward: bool) -> tuple[Plane, Plane]:
    """The picture, which is square and float32, and its mask. Seen `forward`, the road is foreshortened."""
    size = len(grey)
    view = _forward_view(rng) if forward else np.eye(3)
    ink: Plane = np.zeros((2 * size, 2 * size), np.uint8)
    is_sealed = kind != "alligator" and rng.random() < 0.15
    thickness = int(rng.integers(4, 9) if is_sealed else rng.choice([1, 2, 2, 3]))
    for line in _PATTERNS[kind](rng, forward):
        points = cv2.perspectiveTransform(line[None], view)[0] * 2 * size * 16
        strength = int(rng.integers(150, 256))
        cv2.polylines(ink, [points.astype(np.int32)], False, strength, thickness, cv2.LINE_AA, 4)
    cover: Plane = cv2.resize(ink, (size, size), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    cover = cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.4, 0.9))
    wear = 1 + rng.uniform(0.1, 0.45) * (smooth_noise(rng, size, size, 3) + smooth_noise(rng, size, size, 14))
    # Paint, kerbs and cars differ from the road around the middle, and are left whole.
    calm = cv2.medianBlur(grey.clip(0, 255).astype(np.uint8), 7).astype(np.float32)
    middle = np.median(calm[size // 4 : -size // 4 : 2, size // 4 : -size // 4 : 2])
    on_road = np.exp(-((np.log((calm + 12) / (middle + 12)) / 0.45) ** 4))
    grain = np.median(np.abs(grey - calm)[::2, ::2]) / (middle + 12)
    depth = min(0.7, (0.07 + 4 * grain) * np.exp(rng.uniform(0, 1.2)))
    return grey * (1 - depth * cover * wear.clip(0, 1.4) * on_road), (cover > 0.18) & (on_road > 0.5)


def add_clutter(rng: Generator, grey: Plane) -> Plane:
    """One thing that is no crack."""
    return (_shadow, _shadow, _pole_shadow, _paint, _manhole, _stain, _stain)[rng.integers(7)](rng, grey)


def _forward_view(rng: Generator) -> Plane:
    """From the unit square of road to that of the picture."""
    top, far, lean = rng.uniform(0.05, 0.35), rng.uniform(0.35, 0.7), rng.uniform(-0.5, 0.5)
    near, bottom = rng.uniform(1.1, 1.6), rng.uniform(0.8, 1.05)
    corners = [(lean - far, top), (lean + far, top), (near - lean, bottom), (-near - lean, bottom)]
    picture = (np.array(corners) * (0.5, 1) + (0.5, 0)).astype(np.float32)
    return cv2.getPerspectiveTransform(np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32), picture)


def _wander(rng: Generator, start: Points, end: Points, roughness: float, points: int = 40) -> Points:
    drift = np.cumsum(rng.normal(0, roughness, (points, 2)), axis=0)
    return np.linspace(start, end, points) + drift - np.linspace(drift[0], drift[-1], points)


def _lines(rng: Generator, places: Points, span: tuple[float, float], tilt: float) -> list[Points]:
    """Across the square, at each of the places down it."""
    lines = []
    for place in places:
        half, middle, slope = rng.uniform(*span) / 2, rng.uniform(0.38, 0.62), rng.normal(0, tilt)
        reach, centre = half * np.array([1, slope]), np.array([middle, place])
        lines.append(_wander(rng, centre - reach, centre + reach, rng.uniform(0.003, 0.01)))
    return lines


def _transverse(rng: Generator, forward: bool) -> list[Points]:
    return _lines(rng, rng.uniform(0.25, 0.8, rng.choice([1, 1, 1, 2])), (0.45, 1.2), 0.08)


def _longitudinal(rng: Generator, forward: bool) -> list[Points]:
    places = rng.uniform(0.2, 0.8, rng.choice([1, 1, 1, 2]))
    return [line[:, ::-1] for line in _lines(rng, places, (0.55, 1.2), 0.05)]


def _block(rng: Generator, forward: bool) -> list[Points]:
    across, along = (
        _lines(rng, (np.arange(count) + rng.uniform(0.25, 0.75, count)) / count, (0.7, 1.3), 0.07)
        for count in rng.integers(2, 5 - forward, 2)
    )
    return across + [line[:, ::-1] for line in along]


def _alligator(rng: Generator, forward: bool) -> list[Points]:
    count = int(rng.integers(7, 17))
    seeds = (np.mgrid[:count, :count].reshape(2, -1).T + rng.random((count**2, 2))) / count
    cells = Voronoi(seeds)
    ridges = np.array(cells.ridge_vertices)
    ends = cells.vertices[ridges[(ridges >= 0).all(axis=1)]]
    away = np.linalg.norm((ends - rng.uniform(0.4, 0.6, 2)) / rng.uniform((0.18, 0.35), (0.45, 0.5)), axis=2)
    kept = ends[(away.max(axis=1) < 1) & (rng.random(len(ends)) < rng.uniform(0.7, 0.95))]
    return list(np.linspace(kept[:, 0], kept[:, 1], 4, axis=1) + rng.normal(0, 0.003, (len(kept), 4, 2)))


_PATTERNS = {
    "transverse": _transverse,
    "longitudinal": _longitudinal,
    "block": _block,
    "alligator": _alligator,
}


def _soft(mask: Plane, blur_px: float) -> Plane:
    return cv2.GaussianBlur(mask.astype(np.float32), (0, 0), blur_px)


def _band(rng: Generator, size: int, width_px: float) -> Plane:
    angle = rng.uniform(0, np.pi)
    ys, xs = np.ogrid[:size, :size]
    x, y = rng.uniform(0.1, 0.9, 2) * size
    return np.abs((xs - x) * np.cos(angle) + (ys - y) * np.sin(angle)) < width_px / 2


def _shadow(rng: Generator, grey: Plane) -> Plane:
    """Of a building, or dappled by leaves."""
    size = len(grey)
    field = smooth_noise(rng, size, size, rng.uniform(40, 160))
    leaves = smooth_noise(rng, size, int(size / rng.uniform(1, 4)), rng.uniform(3, 8))
    field += rng.uniform(0, 0.7) * cv2.resize(leaves, (size, size))
    return grey * (1 - rng.uniform(0.2, 0.65) * _soft(field > rng.normal(0.4, 0.4), rng.uniform(0.8, 3)))


def _pole_shadow(rng: Generator, grey: Plane) -> Plane:
    return grey * (1 - rng.uniform(0.2, 0.55) * _soft(_band(rng, len(grey), rng.uniform(5, 22)), 1.6))


def _paint(rng: Generator, grey: Plane) -> Plane:
    size = len(grey)
    worn = (rng.uniform(0.6, 1.6) + 0.3 * smooth_noise(rng, size, size, 4)).clip(0, 1)
    return grey + _soft(_band(rng, size, rng.uniform(3, 14)), 0.7) * worn * rng.uniform(0.4, 0.9) * (
        250 - grey
    )


def _manhole(rng: Generator, grey: Plane) -> Plane:
    size = len(grey)
    ys, xs = np.ogrid[:size, :size]
    (x, y), radius = rng.uniform(0.2, 0.8, 2) * size, rng.uniform(0.08, 0.25) * size
    away = np.hypot(xs - x, (ys - y) * rng.uniform(1, 4)) / radius
    tread = rng.uniform(0, 0.15) * np.sin(xs * rng.uniform(0.8, 2)) * np.sin(ys * 1.5)
    lid = np.where(away < 0.88, rng.uniform(0.6, 1.2) + tread, np.where(away < 1, rng.uniform(0.4, 0.8), 1))
    return grey * _soft(lid, 0.6)


def _stain(rng: Generator, grey: Plane) -> Plane:
    """Oil is dark. Water is dark too, or mirrors the sky."""
    size = len(grey)
    ys, xs = np.ogrid[:size, :size]
    (x, y), (wide, tall) = rng.uniform(0.15, 0.85, 2) * size, rng.uniform(0.04, 0.3, 2) * size
    away = np.hypot((xs - x) / wide, (ys - y) / tall) + 0.3 * smooth_noise(
        rng, size, size, rng.uniform(8, 30)
    )
    change = rng.uniform(0.2, 0.7) if rng.random() < 0.3 else -rng.uniform(0.15, 0.55)
    return grey * (1 + change * _soft(away < 1, rng.uniform(0.7, 4)))
