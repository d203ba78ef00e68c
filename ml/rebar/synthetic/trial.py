"""Synthetic ends for the final score, and for tests. They share no drawing code with the training scenes.

Those are bumps on a radius, painted with smooth noise. These are solids cut by polygons, drawn
stroke by stroke and flake by flake, and seen through a lens that vignettes and defocuses. The true
outline is the polygon itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.random import Generator
from shapely import affinity

from ml.arrays import Plane, Rgb
from ml.shapes import Shape

_BENCHES = [(24, 24, 27), (236, 234, 228), (70, 110, 84), (52, 74, 128), (150, 152, 156), (168, 126, 84)]
_RESINS = [(18, 18, 20), (40, 120, 80), (150, 50, 45), (214, 200, 150), (60, 90, 170)]
_RUSTS = np.array([(58, 30, 20), (96, 48, 26), (134, 66, 30), (168, 96, 44), (44, 36, 34)], np.float32)
_FINE = 4  # Polygons are filled at this many times the size.


@dataclass(frozen=True)
class Trial:
    pixels: Rgb
    steel: Shape  # In pixels, with whole numbers at their centres.


def trial(rng: Generator, size: tuple[int, int], share: float, photos: Sequence[Rgb] = ()) -> Trial:
    """One end, whose steel spans this share of the frame's shorter side. `photos` serve as benches."""
    span_px = share * min(size)
    room = (np.array(size) - span_px) / 2 - 0.02 * span_px
    pixels = _bench(rng, size, photos)
    steel = lay_slice(rng, pixels, np.array(size) / 2 + rng.uniform(-0.8, 0.8, 2) * room, span_px)
    return Trial(_photograph(rng, pixels), steel)


def lay_slice(rng: Generator, pixels: Plane, centre: Plane, span_px: float) -> Shape:
    """Draws on float32 `pixels`, and returns the steel."""
    bar, steel = _solid(rng)
    left, top, right, bottom = steel.bounds
    radius_px = span_px / max(right - left, bottom - top)
    x, y = centre - radius_px * np.array([left + right, top + bottom]) / 2
    bar, steel = (
        affinity.affine_transform(each, [radius_px, 0, 0, radius_px, x, y]) for each in (bar, steel)
    )
    is_mounted, is_cleaned = rng.random() < 0.25, rng.random() < 0.25
    body = steel if is_cleaned else bar.buffer(rng.uniform(0.01, 0.1) * radius_px)
    if is_mounted:
        puck = shapely.Point(x, y).buffer(rng.uniform(1.5, 2.2) * radius_px, quad_segs=32)
        _fill(pixels, puck, np.array(_RESINS[rng.integers(len(_RESINS))], np.float32))
    else:
        _stand(rng, pixels, body, radius_px)
    if not is_cleaned:
        _fill(pixels, body, _flakes(rng, pixels.shape, radius_px))
    _fill(pixels, steel, _sawn(rng, pixels.shape, (x, y), radius_px))
    return steel


def _solid(rng: Generator) -> tuple[Shape, Shape]:
    """A bar of radius 1, and what corrosion has left of it."""
    bar = shapely.Point(0, 0).buffer(1, quad_segs=48)
    if rng.random() < 0.75:
        bar |= shapely.box(-1.08, -0.08, 1.08, 0.08).buffer(0.03)
        bar |= affinity.translate(
            shapely.Point(0, 0).buffer(0.9), rng.normal(0, 0.04), rng.uniform(0.12, 0.2)
        )
    bar = affinity.rotate(bar, rng.uniform(0, 360), (0, 0))
    attack, severity = rng.uniform(0, 2 * np.pi), rng.random()
    bites = []
    for _ in range(int(90 * severity**2) + rng.integers(4)):
        angle = rng.vonmises(attack, rng.choice([0.3, 4]))
        radius = min(rng.exponential(0.03 + 0.07 * severity) + 0.02, 0.45)
        bite = affinity.scale(shapely.Point(1.02, 0).buffer(radius, quad_segs=6), 1, rng.uniform(0.8, 2))
        bites.append(affinity.rotate(bite, angle, (0, 0), use_radians=True))
    steel = (
        (bar.buffer(-0.08 * severity * rng.random()) - shapely.union_all(bites)).buffer(-0.012).buffer(0.012)
    )
    return bar, shapely.Polygon(max(shapely.get_parts(steel), key=lambda part: part.area).exterior)


def _bench(rng: Generator, size: tuple[int, int], photos: Sequence[Rgb]) -> Plane:
    if photos and rng.random() < 0.35:
        return cv2.resize(photos[int(rng.integers(len(photos)))], size).astype(np.float32)
    bench = np.full((*size[::-1], 3), _BENCHES[rng.integers(len(_BENCHES))], np.uint8)
    level = bench[0, 0].astype(int)
    for _ in range(rng.choice([0, 40, 400])):  # Scratches and fibres.
        start = rng.uniform(0, size).astype(int)
        end = start + rng.normal(0, 0.1 * min(size), 2).astype(int)
        cv2.line(
            bench, start.tolist(), end.tolist(), (level + rng.integers(-22, 23)).tolist(), 1, cv2.LINE_AA
        )
    return bench.astype(np.float32)


def _stand(rng: Generator, pixels: Plane, body: Shape, radius_px: float) -> None:
    """The shadow, and the side: slice upon slice, some of them the ribs'."""
    shadow = cover(affinity.translate(body, *rng.normal(0, 0.15 * radius_px, 2)), pixels.shape)
    pixels *= 1 - rng.uniform(0.2, 0.6) * cv2.blur(shadow, (1 + int(0.12 * radius_px),) * 2)[..., None]
    lean = rng.normal(0, 0.3 * radius_px, 2) * (rng.random() < 0.55)
    skin = np.array([(72, 70, 72), (92, 60, 42), (48, 44, 44)][rng.integers(3)], np.float32)
    for layer in range(8, 0, -1) if lean.any() else ():
        is_rib = layer % 3 == 2
        disc = affinity.translate(body.buffer(0.05 * radius_px * is_rib), *(lean * layer / 8))
        _fill(pixels, disc, skin * (1.25 if is_rib else 0.85) * (1 - 0.04 * layer))


def _flakes(rng: Generator, shape: tuple[int, ...], radius_px: float) -> Plane:
    """Each pixel takes the colour of its nearest seed."""
    seeds = (rng.random(shape[:2], np.float32) > 1 / max(9, (0.05 * radius_px) ** 2)).view(np.uint8)
    cells = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1]
    palette = _RUSTS[rng.choice(len(_RUSTS), 4096, p=rng.dirichlet(np.ones(len(_RUSTS))))]
    return (palette * rng.uniform(0.8, 1.2, (4096, 1)).astype(np.float32))[cells.astype(int) % 4096]


def _sawn(rng: Generator, shape: tuple[int, ...], centre: tuple[float, float], radius_px: float) -> Plane:
    marks = np.full(shape[:2], 128, np.uint8)
    turn = rng.uniform(0, 2 * np.pi)
    wheel_px = rng.choice([3, 6, 40]) * radius_px
    hub = centre + wheel_px * np.array([np.cos(turn), np.sin(turn)])
    for _ in range(rng.integers(30, 260)):
        start, end = np.sort(rng.uniform(-2, 2, 2))
        angles = turn + np.pi + np.linspace(start, end, 24) * radius_px / wheel_px
        stroke = hub + (wheel_px + rng.uniform(-1.2, 1.2) * radius_px) * np.column_stack(
            [np.cos(angles), np.sin(angles)]
        )
        width = 1 + int(rng.exponential(0.008 * radius_px))
        cv2.polylines(marks, [stroke.astype(np.int32)], False, int(rng.normal(128, 20)), width, cv2.LINE_AA)
    rows, columns = (np.arange(count, dtype=np.float32) for count in shape[:2])
    x, y = centre + rng.normal(0, 0.7 * radius_px, 2)
    off_lamp = ((columns - float(x)) ** 2 + (rows[:, None] - float(y)) ** 2) / float(radius_px) ** 2
    light = rng.uniform(115, 185) + rng.uniform(0, 130) / (1 + off_lamp / rng.uniform(0.05, 0.8)) ** 2
    grey = light * marks / 128
    return cv2.merge([grey * gain for gain in (1 + rng.normal((-0.01, 0, 0.025), 0.015)).tolist()])


def cover(shape: Shape, size: tuple[int, ...]) -> Plane:
    """The share of each pixel that the shape covers. `size` is the picture's height and width."""
    covered = np.zeros(size[:2], np.float32)
    left, top = np.floor(shape.bounds[:2]).astype(int).clip(0)
    right, bottom = np.minimum(np.ceil(shape.bounds[2:]).astype(int) + 1, size[1::-1])
    if right > left and bottom > top:
        fine = np.zeros(((bottom - top) * _FINE, (right - left) * _FINE), np.uint8)
        # OpenCV also fills the pixels on the edge, so the shape is first drawn in by as much.
        rings = shapely.get_rings(shapely.get_parts(shape.buffer(-0.45 / _FINE, quad_segs=1)))
        corners = [((shapely.get_coordinates(ring) - (left, top) + 0.5) * _FINE - 0.5) * 16 for ring in rings]
        cv2.fillPoly(fine, [each.round().astype(np.int32) for each in corners], 255, cv2.LINE_8, 4)
        covered[top:bottom, left:right] = cv2.resize(
            fine, (right - left, bottom - top), interpolation=cv2.INTER_AREA
        )
    return covered / 255


def _fill(pixels: Plane, shape: Shape, paint: Plane) -> None:
    alpha = cover(shape, pixels.shape)
    left, top, width, height = cv2.boundingRect((alpha > 0).view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    pixels[box] += (np.broadcast_to(paint, pixels.shape)[box] - pixels[box]) * alpha[box][..., None]


def _photograph(rng: Generator, pixels: Plane) -> Rgb:
    blur = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(rng.choice([1, 3, 3, 5])),) * 2).astype(
        np.float32
    )
    rows, columns = (np.linspace(-1, 1, count, dtype=np.float32) for count in pixels.shape[:2])
    vignette = 1 - rng.uniform(0, 0.18) * (rows[:, None] ** 2 + columns**2)
    light = cv2.filter2D(pixels, -1, blur / blur.sum()).clip(0) * vignette[..., None]
    light *= rng.normal(1, 0.04, 3).astype(np.float32)
    light += np.sqrt(light / rng.uniform(3, 30)) * rng.standard_normal(light.shape, np.float32)  # Shot noise.
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 96))]
    levels = light.clip(0, 255).astype(np.uint8)
    return np.asarray(cv2.imdecode(cv2.imencode(".jpg", levels, quality)[1], cv2.IMREAD_COLOR))
