"""Training scenes: the network's two views of bars, and the cameras that might have taken them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ml.arrays import Plane, Points, Rgb
from ml.photo import resize, shrink
from ml.rebar.synthetic.bars import Bar, Look
from ml.rebar.synthetic.canvas import Canvas, log_uniform
from ml.rebar.synthetic.surroundings import paint_background, paint_mount, paint_object
from ml.rebar.views import CROP_PX, CROP_SHARE, FOUND_SPAN_PX

CLOSE_SHARE = 0.72  # Of the scenes that are learnt from. The others are wide.
SHEARED_SHARE = 0.33
EMPTY_SHARE = 0.08
BLOB_SHARE = 0.05
TOO_CLOSE_SHARE = 0.035


@dataclass(frozen=True)
class Scene:
    pixels: Rgb
    labels: Plane  # (height, width, 2), 0 to 255: every end's core, and the subject's steel.
    has_subject_view: bool  # Whether the second label is to be learnt.


def close_scene(rng: Generator, photos: Sequence[Rgb]) -> Scene:
    """A crop round one end, as far off as a first guess may be, or round something that is none."""
    if (chance := rng.random()) < BLOB_SHARE + TOO_CLOSE_SHARE:
        return no_end(_blob(rng, photos) if chance < BLOB_SHARE else _part_of_a_face(rng, photos))
    centre, span_px = close_place(rng)
    return Scene(*draw(Canvas(rng, CROP_PX, photos), centre, span_px), has_subject_view=True)


def close_place(rng: Generator) -> tuple[Points, float]:
    """The centre and the span of an end in such a crop."""
    stray = rng.choice([0.025, 0.025, 0.07])
    centre = CROP_PX * (0.5 + rng.normal(0, stray, 2))
    return centre, CROP_PX * min(CROP_SHARE * np.exp(rng.normal(0, 2.5 * stray)), 0.95)


def no_end(crop: Rgb) -> Scene:
    return Scene(crop, np.zeros((CROP_PX, CROP_PX, 2), np.uint8), has_subject_view=True)


def wide_scene(rng: Generator, photos: Sequence[Rgb]) -> Scene:
    """A part of a shrunken picture, in which ends are sought."""
    span_px = log_uniform(rng, *FOUND_SPAN_PX)
    canvas = Canvas(rng, CROP_PX, photos)
    return Scene(*draw(canvas, rng.uniform(0.1, 0.9, 2) * CROP_PX, span_px), has_subject_view=False)


def draw(
    canvas: Canvas, centre: Points, span_px: float, *, alone: bool = False, marked: float = 0.12
) -> tuple[Rgb, Plane]:
    """A scene whose subject has this centre and span. `alone` makes sure of one end, and no other.

    `marked` is the chance that a sawn face has been written on.
    """
    rng = canvas.rng
    look = Look.any(rng, sheared=rng.random() < SHEARED_SHARE and not alone)
    is_empty = rng.random() < EMPTY_SHARE and not alone
    in_bundle = look.sheared and not is_empty and rng.random() < 0.85
    paint_background(canvas, plain=look.plain, dark=in_bundle and rng.random() < 0.6)
    gap = rng.uniform(0.97, 1.15) if in_bundle else log_uniform(rng, 1.12, 2.6)
    places = _places(rng, centre, span_px * gap, canvas.size)
    count = int(rng.integers(3, 12)) if in_bundle else int(rng.choice([0, 0, 2, 8]))
    count = 0 if alone or is_empty else count
    for place in places[count:][: rng.choice([0, 0, 1, 3])]:
        paint_object(canvas, place, span_px * log_uniform(rng, 0.2, 0.55))
    bars = [Bar(canvas, look, place, span_px * rng.uniform(0.8, 1.03)) for place in places[:count]]
    if not is_empty:
        bars.append(Bar(canvas, look, centre, span_px))
    elif rng.random() < 0.55:
        paint_object(canvas, centre, span_px / 2)
    if not look.sheared and rng.random() < 0.25:
        for bar in bars:
            paint_mount(canvas, bar.centre, bar.radius_px * rng.uniform(1.3, 2.6))
    for bar in bars:
        bar.paint_side()
    for bar in bars:
        bar.paint_face(is_subject=bar is bars[-1], is_marked=rng.random() < marked)
    pixels, labels = (
        cv2.merge([cv2.convertScaleAbs(plane.clip(0), alpha=gain) for plane in planes])
        for planes, gain in ((canvas.pixels, 1), (canvas.labels, 255))
    )
    return pixels, labels


def photograph(rng: Generator, scene: Scene) -> Scene:
    """The scene turned, and through another camera. Drawing is slow, so each is photographed many times."""
    size = len(scene.pixels)
    matrix = cv2.getRotationMatrix2D((size / 2 - 0.5,) * 2, 90 * int(rng.integers(4)), 1)
    pixels, labels = (cv2.warpAffine(part, matrix, (size, size)) for part in (scene.pixels, scene.labels))
    if rng.random() < 0.5:
        pixels, labels = cv2.flip(pixels, 1), cv2.flip(labels, 1)
    pixels = _expose(rng, pixels)
    if rng.random() < 0.25:  # Past the picture's frame, a crop is black.
        for _ in range(rng.integers(1, 5)):
            turns, width = int(rng.integers(4)), int(size * rng.uniform(0.02, rng.choice([0.15, 0.15, 0.4])))
            np.rot90(pixels, turns)[:width] = np.rot90(labels, turns)[:width] = 0
    return Scene(pixels, labels, scene.has_subject_view)


def _blob(rng: Generator, photos: Sequence[Rgb]) -> Rgb:
    """A crop round something roundish in a real photograph, such as the search would take for an end."""
    photo = photos[int(rng.integers(len(photos)))]
    span_px = log_uniform(rng, 16, max(17, min(photo.shape[:2]) / 1.5))
    small = shrink(photo, round(max(photo.shape[:2]) * 6 / span_px)).astype(np.float32)
    contrast = (cv2.GaussianBlur(small, (0, 0), 1.6) - cv2.GaussianBlur(small, (0, 0), 3)).mean(axis=2)
    contrast = rng.choice([1, 1, -1]) * contrast * rng.uniform(0.6, 1, contrast.shape)
    centre = (np.unravel_index(contrast.argmax(), contrast.shape)[::-1] + np.array(0.5)) * span_px / 6
    side = round(span_px / CROP_SHARE)
    return resize(cv2.getRectSubPix(photo, (side, side), centre.tolist()), CROP_PX, CROP_PX)


def _part_of_a_face(rng: Generator, photos: Sequence[Rgb]) -> Rgb:
    """A letter on a face, or a lobe of it, is no end."""
    span_px = CROP_PX * log_uniform(rng, 1.9, 5)
    centre = CROP_PX / 2 + rng.uniform(-0.3, 0.3, 2) * span_px
    return draw(Canvas(rng, CROP_PX, photos), centre, span_px, alone=True, marked=0.7)[0]


def _expose(rng: Generator, pixels: Rgb) -> Rgb:
    saturation = rng.uniform(0.6, 1.35) if rng.random() < 0.94 else 0
    gains = log_uniform(rng, 0.65, 1.3) * rng.normal(1, 0.04 * saturation, (3, 1))
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.299, 0.587, 0.114])
    haze = rng.uniform(0, 0.6) if rng.random() < 0.2 else 0
    veil = np.full((3, 1), haze * rng.uniform(40, 230))
    pixels = cv2.transform(pixels, gains * np.hstack([(1 - haze) * mix, veil]))
    if (chance := rng.random()) < 0.45:
        pixels = cv2.GaussianBlur(pixels, (0, 0), log_uniform(rng, 0.4, 2))
    elif chance < 0.6:
        sharpen = rng.uniform(0.3, 1)
        pixels = cv2.addWeighted(pixels, 1 + sharpen, cv2.GaussianBlur(pixels, (0, 0), 1.2), -sharpen, 0)
    if rng.random() < 0.4:
        noise = rng.standard_normal(pixels.shape[:2], np.float32) * log_uniform(rng, 1, 9)
        pixels = cv2.add(pixels, cv2.merge([noise] * 3), dtype=cv2.CV_8U)
    if rng.random() < 0.25:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))]
        return np.asarray(cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_COLOR))
    return pixels


def _places(rng: Generator, centre: Points, pitch_px: float, size: int) -> list[Points]:
    """Places in view round the centre, packed as bars are, with the nearer ones likely to come first."""
    steps = np.array([(i + j / 2, j * 0.866) for i in range(-3, 4) for j in range(-3, 4) if i or j])
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), pitch_px)[:, :2]
    order = np.argsort(np.linalg.norm(steps, axis=1) + rng.normal(0, 0.5, len(steps)))
    places = centre + (steps[order] * rng.uniform(1, 1.1, (len(steps), 1))) @ turn
    return [place for place in places if (abs(place - size / 2) < size / 2 + 0.4 * pitch_px).all()]
