"""A crack mask's centre lines: thinned, split into branches, and smoothed of the pixel staircase."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from skimage.morphology import skeletonize

from ml.arrays import Plane, Points, Values

STATION_SPACING_PX = 3.0
MIN_BRANCH_PX = 10  # Beyond the crack's own edge. Anything shorter is a burr on the outline.
_BLOCK_PX = 128


@dataclass(frozen=True)
class CentreLine:
    points: Points  # Stations, about `STATION_SPACING_PX` apart.
    radii_px: Values  # Half the mask's width at each.
    anchor: tuple[int, int]  # The y, x of a mask pixel on the line.

    @property
    def length_px(self) -> float:
        return float(np.linalg.norm(np.diff(self.points, axis=0), axis=1).sum())

    @property
    def directions(self) -> Points:
        """Unit vectors along the line."""
        steps = _smooth(np.gradient(self.points, axis=0), 1.0)
        return np.asarray(steps / np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), 1e-9))


def trace(mask: Plane) -> list[CentreLine]:
    """Each piece of the mask as its longest path, and then the branches that leave it."""
    ys, xs, radii = _thin(mask)
    if not len(ys):
        return []
    return [
        _stations(np.column_stack([xs[path], ys[path]]), radii[path])
        for path in _branches(_neighbours(ys, xs), radii)
    ]


def _thin(mask: Plane) -> tuple[Values, Values, Values]:
    """The skeleton's pixels in row order, and the mask's half width at each.

    Cracks fill very little of a photo, so only the blocks that hold some are thinned.
    """
    found = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32))]
    for top in range(0, mask.shape[0], _BLOCK_PX):
        columns = np.flatnonzero(mask[top : top + _BLOCK_PX].any(axis=0))
        for left in np.unique(columns // _BLOCK_PX) * _BLOCK_PX:
            found.append(_thin_block(mask, top, int(left)))
    ys, xs, radii = (np.concatenate(part) for part in zip(*found, strict=True))
    order = np.lexsort((xs, ys))
    return ys[order], xs[order], radii[order]


def _thin_block(mask: Plane, top: int, left: int) -> tuple[Values, Values, Values]:
    margin = 16
    while True:  # Thinning looks about as far as the mask is thick, so the margin must exceed that.
        y0, x0 = max(0, top - margin), max(0, left - margin)
        window = np.pad(mask[y0 : top + _BLOCK_PX + margin, x0 : left + _BLOCK_PX + margin], 1)
        radii = cv2.distanceTransform(window.view(np.uint8), cv2.DIST_L2, 5)
        if 2 * radii.max() <= margin or margin >= _BLOCK_PX:
            break
        margin *= 2
    ys, xs = np.nonzero(skeletonize(window))
    radius = radii[ys, xs]
    ys, xs = ys + y0 - 1, xs + x0 - 1
    inside = (ys // _BLOCK_PX == top // _BLOCK_PX) & (xs // _BLOCK_PX == left // _BLOCK_PX)
    return ys[inside], xs[inside], radius[inside]


def _neighbours(ys: Values, xs: Values) -> csr_array:
    """The graph of touching pixels, weighted by their distance."""
    keys = (ys << 32) + xs
    edges = []
    for dy, dx in ((0, 1), (1, -1), (1, 0), (1, 1)):
        wanted = keys + (dy << 32) + dx
        at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        (here,) = np.nonzero(keys[at] == wanted)
        edges.append((np.full(len(here), np.hypot(dy, dx)), here, at[here]))
    lengths, starts, ends = (np.concatenate(part) for part in zip(*edges, strict=True))
    return coo_array((lengths, (starts.astype(np.int32), ends.astype(np.int32))), (len(keys),) * 2).tocsr()


def _branches(graph: csr_array, radii: Values) -> Iterator[list[int]]:
    """Walk from the farthest unvisited pixel back towards one end, until a visited pixel stops it."""
    _, piece = connected_components(graph, directed=False)
    any_pixel = np.unique(piece, return_index=True)[1]
    distance = dijkstra(graph, directed=False, indices=any_pixel, min_only=True)
    farthest_first = np.argsort(-distance, kind="stable")
    ends = farthest_first[np.unique(piece[farthest_first], return_index=True)[1]]
    distance, parents, _ = dijkstra(
        graph, directed=False, indices=ends, min_only=True, return_predecessors=True
    )
    towards_end, visited = parents.tolist(), [False] * len(piece)
    for start in np.argsort(-distance, kind="stable").tolist():
        path, at = [], start
        while at >= 0 and not visited[at]:
            visited[at] = True
            path.append(at)
            at = towards_end[at]
        if at < 0 and len(path) > 1:
            yield path
        elif path and at >= 0 and distance[start] - distance[at] > 1.5 * radii[at] + MIN_BRANCH_PX:
            yield [*path, at]


def _stations(pixels: Points, radii: Values) -> CentreLine:
    smooth = _smooth(pixels.astype(np.float64), 1.5)
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(smooth, axis=0), axis=1))]
    at = np.linspace(0, along[-1], max(2, round(along[-1] / STATION_SPACING_PX) + 1))
    points = np.column_stack([np.interp(at, along, smooth[:, axis]) for axis in (0, 1)])
    return CentreLine(points, np.interp(at, along, radii), (int(pixels[0, 1]), int(pixels[0, 0])))


def _smooth(points: Points, sigma: float) -> Points:
    """Mirrored through its end points, so that a line keeps its ends and does not shrink."""
    reach = int(3 * sigma)
    padded = np.pad(points, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return cv2.GaussianBlur(padded, (1, 2 * reach + 1), 0, sigmaY=sigma)[reach:-reach]
