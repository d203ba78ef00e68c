"""A crack mask's centre lines: thinned, split into branches, and smoothed of the pixel staircase."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from skimage.morphology import skeletonize

from ml.arrays import Plane, Points, Values

STATION_SPACING_PX = 2.5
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

    def directions(self, over: int) -> Points:
        """Unit vectors along the line, each taken over that many stations on either side."""
        index, last = np.arange(len(self.points)), len(self.points) - 1
        chords = self.points[np.minimum(index + over, last)] - self.points[np.maximum(index - over, 0)]
        return np.asarray(chords / np.maximum(np.hypot(*chords.T), 1e-9)[:, None])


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
        part = mask[y0 : top + _BLOCK_PX + margin, x0 : left + _BLOCK_PX + margin].view(np.uint8)
        x, y, width, height = cv2.boundingRect(part)
        part, y0, x0 = part[y : y + height, x : x + width], y0 + y, x0 + x
        window = cv2.copyMakeBorder(part, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
        radii = cv2.distanceTransform(window, cv2.DIST_L2, 5)
        if 2 * radii.max() <= margin or margin >= _BLOCK_PX:
            break
        margin *= 2
    # Something over two blocks thick has no line to trace, and thinning it would take minutes.
    ys, xs = np.nonzero(skeletonize(window) if radii.max() <= _BLOCK_PX else radii < 0)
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
        if visited[start]:
            continue
        path, at = [], start
        while at >= 0 and not visited[at]:
            visited[at] = True
            path.append(at)
            at = towards_end[at]
        if at < 0 and len(path) > 1:
            yield path
        elif at >= 0 and distance[start] - distance[at] > 1.5 * radii[at] + MIN_BRANCH_PX:
            yield [*path, at]


def _stations(pixels: Points, radii: Values) -> CentreLine:
    # A wide mask's skeleton wobbles with every bump of its outline.
    smooth = smoothed(pixels.astype(np.float64), max(1.5, 0.35 * float(np.median(radii))))
    along = np.hypot(*np.diff(smooth, axis=0, prepend=smooth[:1]).T).cumsum()
    at = np.linspace(0, along[-1], max(2, round(along[-1] / STATION_SPACING_PX) + 1))
    points = np.column_stack([np.interp(at, along, smooth[:, axis]) for axis in (0, 1)])
    return CentreLine(points, np.interp(at, along, radii), (int(pixels[0, 1]), int(pixels[0, 0])))


def smoothed(points: Points, sigma: float) -> Points:
    """Mirrored through its end points, so that a line keeps its ends and does not shrink."""
    reach = min(int(3 * sigma), len(points) - 1)
    before, after = 2 * points[0] - points[reach:0:-1], 2 * points[-1] - points[::-1][1 : reach + 1]
    padded = np.concatenate([before, points, after])
    return cv2.GaussianBlur(padded, (1, 2 * reach + 1), 0, sigmaY=sigma)[reach:-reach]
