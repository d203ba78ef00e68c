"""The fewest pixels that a network must see to score some cells of a picture."""

from collections.abc import Iterator
from typing import TypeAlias

import cv2
import numpy as np

from ml.arrays import Plane
from ml.engines import GRID_PX

Window: TypeAlias = tuple[slice, slice]  # Rows and columns, in pixels. They start on the grid.
_Cells: TypeAlias = tuple[int, int, int, int]  # Left, top, width, height.


def cells_above(scores: Plane, level: int, cell_px: int) -> Plane:
    """For each cell of `cell_px` square, whether any of its scores is above the level."""
    above = cv2.threshold(scores, level, 255, cv2.THRESH_BINARY)[1]
    below, beside = (-side % cell_px for side in scores.shape)
    above = cv2.copyMakeBorder(above, 0, below, 0, beside, cv2.BORDER_CONSTANT)
    rows = above.reshape(-1, cell_px, above.shape[1]).max(axis=1)
    return np.asarray(rows.reshape(len(rows), -1, cell_px).max(axis=2) > 0)


def covering(wanted: Plane, *, margin_px: int, tile_px: int, call_px: int) -> Iterator[Window]:
    """Windows over the `wanted` cells of the grid. Each costs its area with a margin, and `call_px` more."""
    cells, margins, longest = (
        np.ascontiguousarray(wanted).view(np.uint8),
        2 * margin_px / GRID_PX,
        tile_px // GRID_PX,
    )

    def cheapest(left: int, top: int, width: int, height: int) -> tuple[float, list[_Cells]]:
        x, y, width, height = cv2.boundingRect(cells[top : top + height, left : left + width])
        left, top = left + x, top + y
        if not width:
            return 0, []
        cost = (width + margins) * (height + margins) + call_px / GRID_PX**2
        fits = max(width, height) <= longest
        if fits and cv2.countNonZero(cells[top : top + height, left : left + width]) + 4 >= width * height:
            return cost, [(left, top, width, height)]
        if width >= height:
            parts = (left, top, width // 2, height), (left + width // 2, top, width - width // 2, height)
        else:
            parts = (left, top, width, height // 2), (left, top + height // 2, width, height - height // 2)
        (first_cost, first), (second_cost, second) = (cheapest(*part) for part in parts)
        if fits and cost <= first_cost + second_cost:
            return cost, [(left, top, width, height)]
        return first_cost + second_cost, first + second

    for left, top, width, height in GRID_PX * np.reshape(cheapest(0, 0, *cells.shape[::-1])[1], (-1, 4)):
        yield slice(top, top + height), slice(left, left + width)
