"""Structures in view as pins, or as clusters where pins would cover each other."""

from typing import Any

import numpy as np

from assets.index import Selection
from assets.index.filters import NOT_RATED
from assets.index.table import Column
from assets.models import Condition

TILE_PX = 256
CELL_PX, SMALL_CELL_PX = 84, 30
FEW = 150  # In view. Up to this many are clustered only where they touch.
MAX_CELLS = 1200
CLUSTER_RADIUS_PX = 25
MAX_LATITUDE = 85.0511
CLASSES = [NOT_RATED, *Condition.values]  # By code.


def markers(selection: Selection, bbox: list[float], zoom: int) -> dict[str, list[dict[str, Any]]]:
    table, (west, south, east, north) = selection.table, bbox
    longitude, latitude = table.longitude[selection.rows], table.latitude[selection.rows]
    inside = (west <= longitude) & (longitude <= east) & (south <= latitude) & (latitude <= north)
    rows, longitude, latitude = selection.rows[inside], longitude[inside], latitude[inside]
    if not len(rows):
        return {"structures": [], "clusters": []}

    # The grid is fixed to the world, so that panning does not regroup anything.
    x, y, pixel = longitude, _mercator(latitude), 360 / (TILE_PX * 2**zoom)
    side = pixel * (SMALL_CELL_PX if len(rows) <= FEW else CELL_PX)
    while len(rows) > FEW and (np.ptp(x) / side + 2) * (np.ptp(y) / side + 2) > MAX_CELLS:
        side *= 2
    across, down = (np.floor(axis / side).astype(np.int64) for axis in (x, y))
    cell = (across - across.min()) * (np.ptp(down) + 1) + down - down.min()
    if len(rows) <= FEW:
        cell = np.unique(cell, return_inverse=True)[1]
    size = cell.max() + 1
    mix = np.bincount(cell * len(CLASSES) + table.condition[rows], minlength=size * len(CLASSES))
    mix = mix.reshape(size, -1)
    counts = mix.sum(axis=1)
    crowded = np.flatnonzero(counts > 1)

    # Each stands as near its members' centre as it can without covering its neighbours.
    inset = min(0.5, CLUSTER_RADIUS_PX * pixel / side) if len(rows) > FEW else 0
    centres = []
    for axis in (x, y):
        mean = np.bincount(cell, axis, size)[crowded] / counts[crowded] / side
        centres.append((np.floor(mean) + (mean % 1).clip(inset, 1 - inset)) * side)
    sides = [
        _extreme(pick, cell, axis, size)[crowded]
        for pick in (np.minimum, np.maximum)
        for axis in (longitude, latitude)
    ]
    clusters = [
        {
            "at": [round(_latitude(at_y), 6), round(at_x, 6)],
            "counts": {name: count for name, count in zip(CLASSES, each, strict=True) if count},
            "bbox": box,
        }
        for at_x, at_y, each, box in zip(
            *(centre.tolist() for centre in centres),
            mix[crowded].tolist(),
            np.transpose(sides).tolist(),
            strict=True,
        )
    ]
    return {"structures": _pins(selection, rows[counts[cell] == 1]), "clusters": clusters}


def _pins(selection: Selection, rows: Column) -> list[dict[str, Any]]:
    table = selection.table
    return [
        {
            "id": structure.pk,
            "name": structure.name,
            "at": [structure.latitude, structure.longitude],
            "condition": CLASSES[table.condition[row]],
            "suggested": bool(table.is_suggested[row]),
            "findings": int(table.findings[row]),
            "grown": int(table.grown[row]),
        }
        for row, structure in zip(rows, selection.structures(rows), strict=True)
    ]


def _extreme(pick: np.ufunc, cell: Column, values: Column, size: int) -> Column:
    extremes = np.full(size, np.inf if pick is np.minimum else -np.inf)
    pick.at(extremes, cell, values)
    return extremes


def _mercator(latitude: Column) -> Column:
    """In the same degrees as longitude."""
    return np.degrees(np.arctanh(np.sin(np.radians(latitude.clip(-MAX_LATITUDE, MAX_LATITUDE)))))


def _latitude(mercator: float) -> float:
    return float(np.degrees(np.arctan(np.sinh(np.radians(mercator)))))
