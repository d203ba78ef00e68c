"""Pictures of cut ends whose sound steel is marked, as scenes to learn from and as trials."""

from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from ml.arrays import Plane, Rgb
from ml.errors import InputError
from ml.labels import Labelled, labelled_in
from ml.measuring.regions import Region, outlines, split
from ml.photo import shrink
from ml.rebar.synthetic.canvas import log_uniform
from ml.rebar.synthetic.scenes import CLOSE_SHARE, Scene, close_place
from ml.rebar.synthetic.trial import Trial
from ml.rebar.views import CORE_SHARE, CROP_PX, FOUND_SPAN_PX, Place
from ml.shapes import filled

LEAST_END_PX = 100
KEPT_SPAN_PX = 300  # Pictures are shrunk until their widest end spans this.


def steel_in(splits: list[Path]) -> list[Labelled]:
    return [each for split in splits for each in labelled_in(split) if each.is_steel]


def scenes_from(pictures: list[Labelled]) -> Callable[[Generator], Scene]:
    kept = [prepared for picture in pictures if (prepared := _prepared(*picture.read()))]
    if not kept:
        raise InputError("None of the pictures has any steel marked.")

    def scene(rng: Generator) -> Scene:
        pixels, cores, ends = kept[rng.integers(len(kept))]
        end, steel = ends[rng.integers(len(ends))], np.zeros_like(cores)
        steel[end.ys, end.xs] = 255
        place = _place(end)
        if is_close := rng.random() < CLOSE_SHARE:
            centre, span_px = close_place(rng)
        else:
            centre, span_px = rng.uniform(0.1, 0.9, 2) * CROP_PX, log_uniform(rng, *FOUND_SPAN_PX)
        zoom = span_px / place.span_px
        matrix = cv2.getRotationMatrix2D(tuple(place.centre), rng.uniform(0, 360), zoom)
        matrix[:, 2] += centre - place.centre
        smooth = cv2.GaussianBlur(pixels, (0, 0), 0.4 / zoom) if zoom < 0.8 else pixels
        view, labels = (
            cv2.warpAffine(each, matrix, (CROP_PX,) * 2) for each in (smooth, cv2.merge([cores, steel]))
        )
        return Scene(view, labels, is_close)

    return scene


def trials_from(pictures: list[Labelled]) -> Iterator[Trial]:
    """Each picture's largest end."""
    for picture in pictures:
        pixels, mask = picture.read()
        regions = split(mask == 1)
        if ends := [filled(rings).buffer(0.5) for rings in outlines(mask == 1, regions)]:
            yield Trial(pixels, max(ends, key=lambda end: end.area))


def _prepared(pixels: Rgb, mask: Plane) -> tuple[Rgb, Plane, list[Region]] | None:
    if not (ends := _ends(mask)):
        return None
    pixels = shrink(pixels, round(max(mask.shape) * KEPT_SPAN_PX / max(_place(end).span_px for end in ends)))
    mask = cv2.resize(mask, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    cores, ends = np.zeros_like(mask), _ends(mask)
    for end in ends:
        ys, xs = (
            (each.mean() + CORE_SHARE * (each - each.mean())).round().astype(int) for each in (end.ys, end.xs)
        )
        cores[ys, xs] = 255
    return pixels, cores, ends


def _ends(mask: Plane) -> list[Region]:
    return [region for region in split(mask == 1) if len(region.ys) >= LEAST_END_PX]


def _place(end: Region) -> Place:
    return Place.of(np.reshape(end.box, (2, 2)) - 0.5)
