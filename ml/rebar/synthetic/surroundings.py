"""What lies round the bars in a training scene, and must not be taken for one."""

import cv2
import numpy as np
from numpy.random import Generator

from ml.arrays import Plane, Points
from ml.rebar.synthetic.canvas import Canvas, Paint, Patch, colour, log_uniform, mix, ramp

_MATS = [(30, 95, 70), (35, 70, 140), (175, 130, 85), (200, 175, 135), (160, 45, 40), (110, 70, 40)]


def paint_background(canvas: Canvas, *, plain: bool, dark: bool) -> None:
    rng, patch = canvas.rng, canvas.whole()
    if not plain and rng.random() < 0.4:
        ground = patch.photo(log_uniform(rng, 0.6, 3))
    else:
        ground = _any_colour(rng) * np.exp(log_uniform(rng, 0.003, 0.05 if plain else 0.25) * _grain(patch))
        if rng.random() < 0.25:  # Graph paper, or a cutting mat.
            pitch = log_uniform(rng, 0.04, 0.7)
            along, across = patch.turned(rng.choice([0, rng.uniform(0, 2)]))
            gap_px = np.minimum(along % pitch, across % pitch) * patch.unit_px
            ground = mix(
                ground, _any_colour(rng), ramp(rng.uniform(0.6, 2) - gap_px, 1) * rng.uniform(0.2, 1)
            )
    canvas.pixels[:] = ground * (log_uniform(rng, 0.02, 0.5) if dark else 1)


def paint_mount(canvas: Canvas, centre: Points, radius_px: float) -> None:
    """A puck of resin, or a piece of the concrete, round a slice."""
    rng = canvas.rng
    patch = Patch(canvas, centre + rng.normal(0, 0.06 * radius_px, 2), radius_px, 1.6)
    along, across = patch.turned()
    reach = np.hypot(along, across) if rng.random() < 0.8 else np.maximum(abs(along), abs(across))
    alpha = ramp((1 - reach) * radius_px, 1.2)
    patch.shade(alpha, rng.uniform(0, 0.6), 0.05)
    if rng.random() < 0.25:
        resin = mix(colour(rng.uniform(120, 200) + rng.normal(0, 5, 3)), patch.photo(0.8), 0.25)
        resin = resin * (1 + rng.normal(0, 0.25) * ramp(patch.noise(0.15, 0) - 0.6, 0.2))
    else:
        resin = colour(rng.uniform(20, 240, 3)) if rng.random() < 0.4 else _any_colour(rng)
        resin = mix(resin, patch.pixels, float(rng.choice([0, 0, 0.5])))
    patch.paint(resin * np.exp(log_uniform(rng, 0.005, 0.08) * _grain(patch)), alpha)


def paint_object(canvas: Canvas, centre: Points, radius_px: float) -> None:
    """A label, a ruler, a marker, a coin, a washer, a cap, a hole or a stain."""
    rng = canvas.rng
    kind = rng.choice(["label", "ruler", "marker", "coin", "washer", "cap", "stain", "writing"])
    patch = Patch(canvas, centre, radius_px, 9 if kind == "ruler" else 1.9)
    along, across = patch.turned(rng.choice([0, rng.uniform(0, 6.3)]))
    reach = np.hypot(along, across)
    paint, ink = _any_colour(rng), colour(np.full(3, rng.uniform(0, 60)))
    inside = 1 - reach
    if kind == "label":
        inside = np.minimum(rng.uniform(0.7, 1.6) - abs(along), rng.uniform(0.4, 1) - abs(across))
        paint = mix(paint, ink, patch.writing(0.5) * rng.integers(2))
    elif kind == "ruler":
        inside, pitch = 0.7 - abs(across), max(rng.uniform(0.08, 0.25), 3 / radius_px)
        ticks = (along % pitch < 0.35 * pitch) & (across > np.where(along % (5 * pitch) < pitch, 0.1, 0.4))
        paint = mix(paint, ink, np.maximum(ticks, patch.writing(0.4)))
    elif kind == "marker":
        inside = 1.3 - np.maximum(abs(along), abs(across))
        cells = np.pad(np.pad(rng.random((5, 5)) < 0.5, 1, constant_values=True), 1)
        row, column = ((3.5 * axis + 4.5).clip(0, 8).astype(int) for axis in (along, across))
        paint = mix(colour(np.full(3, rng.uniform(180, 255))), ink, cells[row, column].astype(np.float32))
    elif kind == "coin":
        lettering = (abs(reach - 0.75) < 0.09) * patch.noise(0.07, 0).clip(-1, 1)
        stamp = (
            (reach < 0.9) + 0.6 * lettering + patch.writing(0.7) + (reach < 0.55) * (patch.noise(0.3, 0) > 0)
        )
        relief = cv2.Sobel(cv2.GaussianBlur(stamp.astype(np.float32), (0, 0), 0.3 + radius_px / 70), -1, 1, 0)
        metal = colour([(185, 185, 185), (200, 165, 85), (185, 115, 75)][rng.integers(3)])
        paint = metal * np.exp(rng.uniform(0.15, 0.35) * relief - 0.25 * (abs(reach - 0.89) < 0.025))
    elif kind == "washer":
        inside = np.minimum(inside, reach - rng.uniform(0.4, 0.9))
    elif kind == "cap":
        hue = rng.permutation([rng.uniform(150, 255), rng.uniform(0, 40), rng.uniform(0, 220)])
        paint = colour(hue) if rng.random() < 0.75 else colour(np.full(3, rng.uniform(0, 14)))
    elif kind == "stain":
        inside = inside - 0.3 + 0.35 * patch.noise(0.06, 3)
    alpha = ramp(inside * radius_px, 1.2 if kind != "stain" else radius_px * rng.uniform(0.35, 1))
    if kind == "writing":
        paint, alpha = ink, patch.writing(0.8)
    elif rng.random() < 0.4:
        patch.shade(alpha, rng.uniform(0.2, 0.7), 0.06)
    patch.paint(paint * np.exp(rng.uniform(0, 0.05) * _grain(patch)), alpha)


def _any_colour(rng: Generator) -> Paint:
    if rng.random() < 0.3:
        return colour(np.array(_MATS[rng.integers(len(_MATS))]) + rng.normal(0, 18, 3)).clip(0, 255)
    level = rng.choice([rng.uniform(0, 60), rng.uniform(40, 220), rng.uniform(215, 260)])
    return colour(level * rng.normal(1, 0.025, 3))


def _grain(patch: Patch) -> Plane:
    return patch.noise(log_uniform(patch.rng, 0.01, 0.1), stretch=patch.rng.choice([1, 1, 1, 20]))
