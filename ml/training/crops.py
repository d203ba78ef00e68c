"""Batches of random crops, weighted towards defects and towards what the network got wrong."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np
from numpy.random import Generator
from skimage.morphology import skeletonize

from ml.arrays import Plane, Points, Rgb
from ml.engines import available_cores
from ml.kinds import IGNORE, NETWORK_KINDS, Kind
from ml.labels import Labelled
from ml.photo import halve
from ml.scoring import working_size
from ml.training import augment
from ml.training.dataset import targets
from ml.training.recipe import Recipe

Spot: TypeAlias = tuple[int, int, int]  # Index of a picture, x, y.

ON_DEFECT_SHARE = 0.55
REPLAY_SHARE = 0.12
RUST_STAIN_SHARE = 0.2  # Of the crops from sound pictures.
FROM_HALVED = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])


@dataclass(frozen=True)
class Batch:
    pixels: Rgb  # (batch, size, size, 3)
    truth: Plane  # (batch, kinds, size, size)
    known: Plane  # The same shape: where the truth was labelled.


@dataclass(frozen=True)
class Picture:
    origin: Labelled
    pixels: Rgb
    label: Plane
    defect_points: Points
    halved: Rgb | None = None  # Shrinking `pixels` far would break a hairline into dots.


class CropSampler:
    def __init__(self, pictures: list[Picture], recipe: Recipe) -> None:
        self.recipe = recipe
        self.false_alarms: deque[Spot] = deque(maxlen=1500)
        self._pictures = pictures
        # Within a source, a large photo is drawn more often, but less than its area would have it.
        weights = np.sqrt([picture.label.size for picture in self._pictures])
        sources = np.array([picture.origin.source for picture in pictures])
        for name in np.unique(sources):
            weights[sources == name] *= recipe.sources[name].share / weights[sources == name].sum()
        self._cumulative_chances = (weights.cumsum() / weights.sum())[:-1]

    def for_teacher(self) -> "CropSampler":
        return CropSampler([each for each in self._pictures if each.origin.kinds], self.recipe.for_teacher())

    def choose(self, step: int) -> list[Spot]:
        rng = np.random.default_rng([self.recipe.seed, step, 1])
        return [self._choose(rng) for _ in range(self.recipe.batch)]

    def batch(self, step: int, spots: list[Spot] | None = None) -> Batch:
        rng = np.random.default_rng([self.recipe.seed, step])
        examples = [self._example(rng, spot) for spot in spots or self.choose(step)]
        return Batch(*(np.stack(part) for part in zip(*examples, strict=True)))

    def _choose(self, rng: Generator) -> Spot:
        if len(self.false_alarms) >= 100 and rng.random() < REPLAY_SHARE:
            return self.false_alarms[rng.integers(len(self.false_alarms))]
        index = int(np.searchsorted(self._cumulative_chances, rng.random()))
        picture = self._pictures[index]
        if len(picture.defect_points) and rng.random() < ON_DEFECT_SHARE:
            x, y = picture.defect_points[rng.integers(len(picture.defect_points))]
        else:
            x, y = rng.random(2) * picture.label.shape[::-1]
        return index, int(x), int(y)

    def _example(self, rng: Generator, spot: Spot) -> tuple[Rgb, Plane, Plane]:
        origin = self._pictures[spot[0]].origin
        pixels, label = self._cut(rng, spot)
        if not self.recipe.is_shrunken:
            pixels, label = augment.augment_cracks(rng, pixels, label)
        else:
            if (
                self.recipe.task == "areas"
                and self.recipe.sources[origin.source].sound
                and rng.random() < RUST_STAIN_SHARE
            ):
                pixels, label = augment.add_rust_stain(rng, pixels, label)
            pixels, label = augment.augment_areas(rng, pixels, label)
        return pixels, *targets(label, origin.kinds, NETWORK_KINDS[self.recipe.task])

    def _cut(self, rng: Generator, spot: Spot) -> tuple[Rgb, Plane]:
        picture, size = self._pictures[spot[0]], self.recipe.crop_px
        least, most = self.recipe.sources[picture.origin.source].zoom
        zoom = np.exp(rng.uniform(np.log(least), np.log(most)))
        centre = np.array(spot[1:]) + rng.uniform(-0.35, 0.35, 2) * size / zoom
        extent = np.array(picture.label.shape[::-1])
        inset = np.minimum(size / zoom, extent) / 2
        centre = centre.clip(inset, extent - inset).round()
        degrees = rng.uniform(0, 360)
        if picture.origin.boxes_only:
            degrees = 90.0 * rng.integers(4)  # A box turned further would no longer fit its defect.
        elif self.recipe.is_shrunken and rng.random() < 0.6:
            degrees = rng.normal(0, 8)  # Whole scenes mostly stand upright.
        elif rng.random() < 0.3 and least <= 1 <= most:
            zoom, degrees = 1.0, 90.0 * rng.integers(4)  # Resampling would soften a hairline.
        matrix = cv2.getRotationMatrix2D(tuple(centre), degrees, zoom)
        matrix[:, 2] += size // 2 - centre
        if rng.random() < 0.5:
            matrix[0] = np.array([0, 0, size - 1]) - matrix[0]  # Mirror.
        warp = partial(cv2.warpAffine, dsize=(size, size), borderMode=cv2.BORDER_REFLECT_101)
        label = warp(picture.label, matrix, flags=cv2.INTER_NEAREST)
        if picture.halved is not None and zoom < 0.65:
            return warp(picture.halved, matrix @ FROM_HALVED), label
        return warp(picture.pixels, matrix), label


def prepare(labelled: list[Labelled], task: str, *, whole: bool = False) -> list[Picture]:
    with ThreadPoolExecutor(available_cores()) as pool:
        return list(
            pool.map(
                partial(_prepare_shrunken, task) if whole or task == "areas" else _prepare_cracks, labelled
            )
        )


def _prepare_cracks(labelled: Labelled) -> Picture:
    pixels, mask = labelled.read()
    line = skeletonize(mask == Kind.CRACK)
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (augment.LABEL_WIDTH_PX - 1,) * 2)
    label = cv2.dilate(line.astype(np.uint8), brush) | (mask == Kind.CRACK)
    return Picture(labelled, pixels, label, np.argwhere(line)[:, ::-1], halve(pixels))


def _prepare_shrunken(task: str, labelled: Labelled) -> Picture:
    pixels, mask = labelled.read()
    size = working_size(*mask.shape)[::-1]
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    label = cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT)
    marked = np.argwhere(
        label == Kind.CRACK if task == "cracks" else (label > Kind.CRACK) & (label != IGNORE)
    )
    return Picture(labelled, pixels, label, marked[::50, ::-1])
