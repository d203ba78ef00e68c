"""Batches of random crops, weighted towards defects and towards what the network got wrong."""

from collections import deque
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.random import Generator
from skimage.morphology import skeletonize

from ml.arrays import Plane, Points, Rgb
from ml.kinds import IGNORE, NETWORK_KINDS, Kind
from ml.scoring import working_size
from ml.training import augment
from ml.training.dataset import Labelled, targets
from ml.training.recipe import Recipe

Spot: TypeAlias = tuple[int, int, int]  # Index of a picture, x, y.

ON_DEFECT_SHARE = 0.55
REPLAY_SHARE = 0.12
RUST_STAIN_SHARE = 0.2  # Of the crops from sound pictures.


@dataclass(frozen=True)
class Batch:
    spots: list[Spot]
    pixels: Rgb  # (batch, size, size, 3)
    truth: Plane  # (batch, kinds, size, size)
    known: Plane  # The same shape: where the truth was labelled.


@dataclass(frozen=True)
class _Picture:
    origin: Labelled
    pixels: Rgb
    label: Plane
    defect_points: Points


class CropSampler:
    def __init__(self, labelled: list[Labelled], recipe: Recipe) -> None:
        self.recipe = recipe
        self.false_alarms: deque[Spot] = deque(maxlen=1500)
        prepare = _prepare_cracks if recipe.network == "cracks" else _prepare_areas
        self._pictures = [prepare(picture) for picture in labelled]
        # Within a source, a large photo is drawn more often, but less than its area would have it.
        weights = np.sqrt([picture.label.size for picture in self._pictures])
        sources = np.array([picture.source for picture in labelled])
        for name in np.unique(sources):
            weights[sources == name] *= recipe.sources[name].share / weights[sources == name].sum()
        self._chances = weights / weights.sum()

    def batch(self, step: int) -> Batch:
        rng = np.random.default_rng([self.recipe.seed, step])
        spots = [self._choose(rng) for _ in range(self.recipe.batch)]
        examples = [self._example(rng, spot) for spot in spots]
        return Batch(spots, *(np.stack(part) for part in zip(*examples, strict=True)))

    def _choose(self, rng: Generator) -> Spot:
        if len(self.false_alarms) >= 100 and rng.random() < REPLAY_SHARE:
            return self.false_alarms[rng.integers(len(self.false_alarms))]
        index = int(rng.choice(len(self._pictures), p=self._chances))
        picture = self._pictures[index]
        if len(picture.defect_points) and rng.random() < ON_DEFECT_SHARE:
            x, y = rng.choice(picture.defect_points)
        else:
            x, y = rng.integers(picture.label.shape[::-1])
        return index, int(x), int(y)

    def _example(self, rng: Generator, spot: Spot) -> tuple[Rgb, Plane, Plane]:
        origin = self._pictures[spot[0]].origin
        pixels, label = self._cut(rng, spot)
        if self.recipe.network == "cracks":
            pixels, label = augment.augment_cracks(rng, pixels, label)
        else:
            if origin.mask is None and rng.random() < RUST_STAIN_SHARE:
                pixels, label = augment.add_rust_stain(rng, pixels, label)
            pixels, label = augment.augment_areas(rng, pixels, label)
        return pixels, *targets(label, origin.kinds, NETWORK_KINDS[self.recipe.network])

    def _cut(self, rng: Generator, spot: Spot) -> tuple[Rgb, Plane]:
        picture, size = self._pictures[spot[0]], self.recipe.crop_px
        least, most = self.recipe.sources[picture.origin.source].zoom
        zoom = np.exp(rng.uniform(np.log(least), np.log(most)))
        centre = np.array(spot[1:]) + rng.uniform(-0.35, 0.35, 2) * size / zoom
        extent = np.array(picture.label.shape[::-1])
        inset = np.minimum(size / zoom, extent) / 2
        centre = centre.clip(inset, extent - inset).round()
        degrees = rng.uniform(0, 360)
        if self.recipe.network == "areas" and rng.random() < 0.6:
            degrees = rng.normal(0, 8)  # Whole scenes mostly stand upright.
        elif rng.random() < 0.3 and least <= 1 <= most:
            zoom, degrees = 1.0, 90.0 * rng.integers(4)  # Resampling would soften a hairline.
        matrix = cv2.getRotationMatrix2D(tuple(centre), degrees, zoom)
        matrix[:, 2] += size // 2 - centre
        if rng.random() < 0.5:
            matrix[0] = np.array([0, 0, size - 1]) - matrix[0]  # Mirror.
        pixels, label = (
            cv2.warpAffine(plane, matrix, (size, size), flags=flags, borderMode=cv2.BORDER_REFLECT_101)
            for plane, flags in ((picture.pixels, cv2.INTER_LINEAR), (picture.label, cv2.INTER_NEAREST))
        )
        return pixels, label


def _prepare_cracks(labelled: Labelled) -> _Picture:
    pixels, mask = labelled.read()
    line = skeletonize(mask == Kind.CRACK)
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (augment.LABEL_WIDTH_PX - 1,) * 2)
    label = cv2.dilate(line.astype(np.uint8), brush) | (mask == Kind.CRACK)
    return _Picture(labelled, pixels, label, np.argwhere(line)[:, ::-1])


def _prepare_areas(labelled: Labelled) -> _Picture:
    pixels, mask = labelled.read()
    size = working_size(*mask.shape)[::-1]
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    label = cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT)
    marked = np.argwhere((label > Kind.CRACK) & (label != IGNORE))
    return _Picture(labelled, pixels, label, marked[::50, ::-1])
