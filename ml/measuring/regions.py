"""Splitting a mask into its separate instances."""

from dataclasses import dataclass

import cv2
import numpy as np

from ml.arrays import Plane, Values

OUTLINE_TOLERANCE_PX = 0.8


@dataclass(frozen=True)
class Region:
    """The pixels of one instance."""

    ys: Values
    xs: Values

    @property
    def box(self) -> list[int]:
        return [int(self.xs.min()), int(self.ys.min()), int(self.xs.max()) + 1, int(self.ys.max()) + 1]


def split(mask: Plane, cell_px: int = 1) -> list[Region]:
    """Connected regions, where pixels in touching cells of `cell_px` count as connected.

    Gaps narrower than a cell are bridged, and the labelling runs on a grid that much smaller.
    """
    ys, xs = np.divmod(np.flatnonzero(mask), mask.shape[1])
    if not len(ys):
        return []
    cells = np.zeros([-(-side // cell_px) for side in mask.shape], np.uint8)
    cell = (ys // cell_px, xs // cell_px)
    cells[cell] = 1
    labels = cv2.connectedComponents(cells)[1][cell]
    order = np.argsort(labels, kind="stable")
    return [
        Region(ys[part], xs[part]) for part in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    ]


def outlines(mask: Plane, regions: list[Region], zoom: tuple[float, float] = (1, 1)) -> list[list[Plane]]:
    """For each region of `mask`, the rings around it and its holes, enlarged by `zoom` (x, y)."""
    rings: list[list[Plane]] = [[] for _ in regions]
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    starts = np.array([contour.reshape(-1, 2)[0] for contour in contours]).reshape(-1, 2)
    for contour, owner in zip(contours, owners(regions, starts[:, 1], starts[:, 0]), strict=True):
        ring = cv2.approxPolyDP(contour, OUTLINE_TOLERANCE_PX, closed=True).reshape(-1, 2)
        rings[owner].append(ring if zoom == (1, 1) else ((ring + 0.5) * zoom - 0.5).round(1))
    return rings


def owners(regions: list[Region], ys: Values, xs: Values) -> Values:
    """The index of the region that holds each of the given pixels."""
    if not regions:
        return np.zeros(0, int)
    keys = np.concatenate([(region.ys << 32) + region.xs for region in regions])
    index = np.repeat(np.arange(len(regions)), [len(region.ys) for region in regions])
    order = np.argsort(keys, kind="stable")
    return index[order[np.searchsorted(keys, (ys.astype(np.int64) << 32) + xs, sorter=order)]]
