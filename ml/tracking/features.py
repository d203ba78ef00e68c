"""A photo's landmarks, and the search among many photos for those that share some."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

import cv2
import numpy as np

from ml.arrays import Plane, Points
from ml.photo import Photo, shrink

SIDE_PX = 768
MOST = 3000
# The largest outlast a change of distance. More are sought than are listed, as their order shifts with it.
LISTED, SOUGHT = 200, 400
DISTINCT = 0.85  # A match is at most this share of the distance to the next best.
NEIGHBOURS = 4


@dataclass(frozen=True)
class Features:
    points: Points  # In the upright original's pixels, the largest landmarks first.
    descriptors: Plane  # RootSIFT, a row of bytes for each.

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, points=self.points, descriptors=self.descriptors)
        return file.getvalue()

    @classmethod
    def read(cls, file: IO[bytes]) -> "Features":
        with np.load(file) as arrays:
            return cls(arrays["points"], arrays["descriptors"])

    @property
    def largest(self) -> Plane:
        return self.descriptors[:LISTED].copy()


def describe(photo: Photo, side_px: int = SIDE_PX) -> Features:
    grey = cv2.cvtColor(shrink(photo.pixels, side_px), cv2.COLOR_RGB2GRAY)
    even = cv2.createCLAHE(3.0, (6, 6)).apply(grey)
    most = MOST * side_px**2 // SIDE_PX**2
    found, rows = cv2.SIFT.create(most, contrastThreshold=0.02).detectAndCompute(even, None)
    if not found:
        return Features(np.zeros((0, 2), np.float32), np.zeros((0, 128), np.uint8))
    order = np.argsort([-each.size for each in found], kind="stable")
    points = (cv2.KeyPoint.convert(found) + 0.25) * (photo.width / grey.shape[1]) - 0.5  # type: ignore[operator]
    roots = 512 * np.sqrt(rows / np.maximum(rows.sum(axis=1, keepdims=True), 1))
    return Features(points[order].astype(np.float32), roots[order].clip(0, 255).round().astype(np.uint8))


def match(first: Features, second: Features) -> tuple[Points, Points]:
    """Pairs of points that look alike, each point used once."""
    if min(len(first.points), len(second.points)) < 2:
        return np.zeros((0, 2)), np.zeros((0, 2))
    ours, theirs = (_unit(each.descriptors) for each in (first, second))
    parts = []
    for block in np.array_split(ours, 1 + len(ours) * len(theirs) // 4_000_000):
        likeness, rows = block @ theirs.T, np.arange(len(block))
        nearest = likeness.argmax(axis=1)
        best = likeness[rows, nearest]
        likeness[rows, nearest] = -1
        parts.append((nearest, (1 - best) / np.maximum(1 - likeness.max(axis=1), 1e-6)))
    nearest, ratio = (np.concatenate(part) for part in zip(*parts, strict=True))
    kept = np.argsort(ratio, kind="stable")[: np.count_nonzero(ratio < DISTINCT**2)]
    for points in (second.points[nearest], first.points):
        kept = kept[np.sort(np.unique(points[kept].round(), axis=0, return_index=True)[1])]
    return first.points[kept].astype(np.float64), second.points[nearest[kept]].astype(np.float64)


def _unit(descriptors: Plane) -> Plane:
    rows = descriptors.astype(np.float32)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)


class Catalogue:
    """Many photos' `Features.largest`, in one index."""

    def __init__(self, photos: Sequence[Plane]) -> None:
        self._count = len(photos)
        self._owners = np.repeat(np.arange(len(photos)), [len(each) for each in photos])
        self._rows = np.concatenate([np.zeros((0, 128), np.uint8), *photos]).astype(np.float32)
        if len(self._rows) > NEIGHBOURS:
            cv2.setRNGSeed(0)
            self._index = cv2.flann.Index(self._rows, {"algorithm": 1, "trees": 4})

    def ranked(self, features: Features) -> list[int]:
        """The photos that have any vote, the likeliest first."""
        largest = features.descriptors[:SOUGHT]
        if len(self._rows) <= NEIGHBOURS or not len(largest):
            return []
        found, distances = self._index.knnSearch(
            largest.astype(np.float32), NEIGHBOURS, params={"checks": 32}
        )
        # A landmark votes by how much nearer a photo's is than those that are alike by chance.
        weights = (1 - distances / np.maximum(distances[:, -1:], 1)) ** 2
        votes = np.bincount(self._owners[found.ravel().astype(int)], weights.ravel(), self._count)
        return np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)].tolist()
