"""Changes to a training crop: cracks and clutter drawn in, then another camera and light."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from ml import synthetic
from ml.arrays import Plane, Points, Rgb
from ml.kinds import Kind

LABEL_WIDTH_PX = 6  # Labellers' brushes differ; every crack is labelled at least this wide.


def augment_cracks(rng: Generator, pixels: Rgb, label: Plane) -> tuple[Rgb, Plane]:
    if rng.random() < 0.15:
        pixels, label = _add_crack(rng, pixels, label)
    if rng.random() < 0.22:
        pixels = _add_clutter(rng, pixels)
    if rng.random() < 0.12:
        pixels = _add_formwork_line(rng, pixels)
    if rng.random() < 0.15:
        pixels = _add_shadow(rng, pixels)
    if rng.random() < 0.08:
        pixels = cv2.merge([cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)] * 3)
    return _reshoot(rng, pixels, contrast=_log_uniform(rng, 0.65, 1.5)), label


def augment_areas(rng: Generator, pixels: Rgb, label: Plane) -> tuple[Rgb, Plane]:
    """The labelled rust photos are contrast-equalised, so harshness must not give rust away."""
    contrast = _log_uniform(rng, 0.7, 1.3)
    if pixels[::4, ::4].std() > 55:
        if rng.random() < 0.4:
            contrast = _log_uniform(rng, 0.35, 0.8)
    elif not label.any() and rng.random() < 0.25:
        levels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).std()
        contrast = min(3, 65 / (levels + 1))
    if rng.random() < 0.15:
        pixels = _add_clutter(rng, pixels)
    if rng.random() < 0.15:
        pixels = _add_shadow(rng, pixels)
    return _reshoot(rng, pixels, contrast), label


def add_rust_stain(rng: Generator, pixels: Rgb, label: Plane) -> tuple[Rgb, Plane]:
    """Rust bleeding down concrete from a dark spot. Only four labelled photos show the real thing."""
    size = len(label)
    x, y = rng.uniform(0.1, 0.9, 2) * size
    across_px, run_px = _log_uniform(rng, 3, 22), _log_uniform(rng, 10, 110)
    ys, xs = np.mgrid[:size, :size].astype(np.float32)
    distance = np.hypot((xs - x) / across_px, (ys - y) / np.where(ys > y, run_px, across_px))
    streaks = cv2.resize(synthetic.smooth_noise(rng, size // 10, size, 4), (size, size))
    grain = 0.3 * streaks + 0.2 * synthetic.smooth_noise(rng, size, size, 7)
    amount = (np.exp(-(distance**2) + grain) * rng.uniform(0.8, 1.8)).astype(np.float32)
    amount = np.ascontiguousarray(np.rot90(amount, int(rng.integers(4))))
    absorption = np.array([rng.uniform(0.05, 0.35), rng.uniform(0.45, 0.65), rng.uniform(0.9, 1.3)])
    stained = pixels * np.exp(-amount[..., None] * absorption - 0.15 * amount[..., None] ** 3)
    return stained.astype(np.uint8), np.where(amount > 0.35, np.uint8(Kind.CORROSION), label)


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _crossing(rng: Generator, size: int) -> Points:
    """The two ends of a line that passes through the crop."""
    angle = rng.uniform(0, np.pi)
    reach = np.outer([-1.0, rng.uniform(0.3, 1.2)], [np.cos(angle), np.sin(angle)]) * size
    return rng.uniform(0.15, 0.85, 2) * size + reach


def _add_crack(rng: Generator, pixels: Rgb, label: Plane) -> tuple[Rgb, Plane]:
    size = len(label)
    start, end = _crossing(rng, size)
    width_px = _log_uniform(rng, 0.6, 5) if rng.random() < 0.65 else _log_uniform(rng, 5, 48)
    roughness, smoothed_px = rng.uniform(0.11, 0.24), width_px * rng.uniform(0.2, 1)
    path = synthetic.crack_path(rng, tuple(start), tuple(end), roughness, smoothed_px)
    knots = np.exp(rng.normal(0, rng.uniform(0.02, 0.35), len(path) // 60 + 2))
    widths = width_px * np.interp(np.arange(len(path)) / (60 + 8 * width_px), np.arange(len(knots)), knots)
    depth = rng.uniform(0.4, 0.95) * (1 + rng.uniform(0, 0.2) * synthetic.smooth_noise(rng, size, size, 9))
    every = 1 + int(width_px / 3)  # A wide band needs fewer points, and is slow with them all.
    covered = synthetic.coverage((size, size), path[::every], widths[::every])
    drawn = (covered > 0.5).view(np.uint8)
    cv2.polylines(drawn, [(path[::4] * 16).round().astype(np.int32)], False, 1, LABEL_WIDTH_PX - 1, shift=4)
    return synthetic.darken(pixels, covered, depth, rng.uniform(0.5, 1.3)), label | drawn


def _add_formwork_line(rng: Generator, pixels: Rgb) -> Rgb:
    """As ragged and as dark as a crack, but straight, and often with a lit fin beside it."""
    size = len(pixels)
    start, end = _crossing(rng, size)
    path = np.linspace(start, start + 1.5 * (end - start), 6 * size)
    wobble, swell = (synthetic.smooth_noise(rng, len(path), 2, rng.uniform(6, 30)) for _ in range(2))
    widths = _log_uniform(rng, 0.8, 5) * np.exp(rng.uniform(0.1, 0.6) * swell[:, 0])
    covered = synthetic.coverage((size, size), path + rng.uniform(0.1, 0.6) * wobble, widths)
    if rng.random() < 0.5:
        covered -= rng.uniform(0.2, 0.6) * np.roll(covered, rng.integers(-4, 5, 2), (0, 1))
    patchiness = (1 + 0.4 * synthetic.smooth_noise(rng, size, size, rng.uniform(5, 40))).clip(0, 1.4)
    return synthetic.darken(pixels, covered, rng.uniform(0.15, 0.7) * patchiness, rng.uniform(0.6, 1.4))


def _add_clutter(rng: Generator, pixels: Rgb) -> Rgb:
    """Things that are long, thin and no crack: joints, railings, cables and writing."""
    size = len(pixels)
    ink: Plane = np.zeros((size, size), np.uint8)
    thickness = int(_log_uniform(rng, 1, 14))
    ends = _crossing(rng, size)
    kind = rng.choice(["straight", "curve", "writing"], p=[0.5, 0.25, 0.25])
    if kind == "straight":
        gap = rng.normal(0, 40, 2)
        lines = [ends + gap * copy for copy in range(rng.choice([1, 1, 2, 4]))]
    elif kind == "curve":
        t = np.linspace(0, 1, 60)[:, None]
        a, b = rng.uniform(-0.3, 1.3, (2, 2)) * size
        lines = [(1 - t) ** 3 * ends[0] + 3 * t * (1 - t) * ((1 - t) * a + t * b) + t**3 * ends[1]]
        thickness += 1
    else:
        lines = []
        text = "".join(rng.choice(list(string.ascii_letters + string.digits), 6))
        origin = (int(rng.integers(-40, size // 2)), int(rng.integers(size // 3, size)))
        cv2.putText(ink, text, origin, int(rng.choice([0, 6])), rng.uniform(1, 5), 255, 1)
        turn = cv2.getRotationMatrix2D((size / 2, size / 2), rng.uniform(0, 360), 1)
        ink = cv2.warpAffine(ink, turn, (size, size))
    for line in lines:
        cv2.polylines(ink, [(line * 16).astype(np.int32)], False, 255, thickness, cv2.LINE_AA, 4)
    wear = 1 + rng.uniform(0, 0.35) * synthetic.smooth_noise(rng, size, size, rng.uniform(3, 30))
    alpha = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.5, 1.8)) / np.float32(255)
    alpha = (alpha * wear * rng.uniform(0.25, 1)).clip(0, 1)
    colour = rng.uniform(0, 255, 3) if rng.random() < 0.35 else np.full(3, rng.uniform(0, 70))
    paint = np.full_like(pixels, colour.astype(np.uint8))
    return cv2.blendLinear(pixels, paint, 1 - alpha, alpha)


def _add_shadow(rng: Generator, pixels: Rgb) -> Rgb:
    size = len(pixels)
    field = synthetic.smooth_noise(rng, size, size, rng.uniform(60, 300))
    field += rng.uniform(0, 0.06) * synthetic.smooth_noise(rng, size, size, 8)
    covered = (field > rng.normal(0, 0.4)).astype(np.float32)
    return synthetic.darken(pixels, covered, rng.uniform(0.2, 0.65), _log_uniform(rng, 0.7, 6))


def _reshoot(rng: Generator, pixels: Rgb, contrast: float) -> Rgb:
    saturation = rng.uniform(0.55, 1.4)
    gains = _log_uniform(rng, 0.6, 1.4) * rng.normal(1, 0.04, (3, 1))
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.299, 0.587, 0.114])
    offset = np.full((3, 1), (1 - contrast) * np.mean(cv2.mean(pixels)[:3]))
    pixels = cv2.transform(pixels, gains * np.hstack([contrast * mix, offset]))
    if (chance := rng.random()) < 0.2:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.5))
    elif chance < 0.35:
        sharpen = rng.uniform(0.3, 1.3)
        pixels = cv2.addWeighted(pixels, 1 + sharpen, cv2.GaussianBlur(pixels, (0, 0), 1.5), -sharpen, 0)
    if rng.random() < 0.3:
        noise = synthetic.smooth_noise(rng, len(pixels), len(pixels), rng.uniform(1, 2.5)) * rng.uniform(1, 6)
        pixels = cv2.add(pixels, cv2.merge([noise] * 3), dtype=cv2.CV_8U)
    if rng.random() < 0.3:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))]
        decoded = cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_COLOR)
        assert decoded is not None
        return decoded
    return pixels
