"""The lines in view, with no more points than the screen can show."""

import math
from typing import Any

import numpy as np

from assets.index import Selection
from assets.mapping.clusters import CLASSES, TILE_PX
from assets.models import Structure

MIN_SPAN_PX = 4
MAX_LINES, MAX_POINTS = 500, 6000


def strokes(selection: Selection, bbox: list[float], zoom: int) -> dict[str, Any]:
    """The longest first. `more_lines` says that some were left out."""
    table, rows = selection.table, selection.rows
    pixel = 360 / (TILE_PX * 2**zoom)
    span = np.fmax(table.east[rows] - table.west[rows], table.north[rows] - table.south[rows])
    long = np.flatnonzero(span >= MIN_SPAN_PX * pixel)
    if not len(long):
        return {"lines": [], "more_lines": False}
    import shapely  # Most registers are only points.

    rows = rows[long[np.argsort(-span[long])[:MAX_LINES]]]
    stored = dict(
        Structure.objects.filter(pk__in=table.id[rows].tolist()).order_by().values_list("pk", "line")
    )
    digits = math.ceil(-math.log10(pixel / 2))
    drawn, points = [], 0
    for row, pk in zip(rows, table.id[rows].tolist(), strict=True):
        seen = shapely.clip_by_rect(
            shapely.MultiLineString(stored[pk]), *np.add(bbox, [-pixel, -pixel, pixel, pixel])
        )
        seen = shapely.simplify(seen, pixel / 2, preserve_topology=False)
        if (points := points + shapely.get_num_coordinates(seen)) > MAX_POINTS:
            break
        parts = [
            shapely.get_coordinates(part)[:, ::-1].round(digits).tolist() for part in shapely.get_parts(seen)
        ]
        drawn.append({"id": pk, "condition": CLASSES[table.condition[row]], "parts": parts})
    return {"lines": drawn, "more_lines": len(drawn) < len(long)}
