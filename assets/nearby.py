"""How far places are from a structure, and which structures are nearest to them."""

from typing import Any, TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray

from assets.index import Selection
from assets.models import Structure

Places: TypeAlias = NDArray[np.float64]  # (n, 2) as longitude, latitude.

EARTH_RADIUS_M = 6_371_009
_CANDIDATES = 200  # Whose boxes are nearest. A winding road's box may hold places that are far from it.


def distances_m(structure: Structure, places: Places) -> NDArray[np.float64]:
    """To its line, if it has one. NaN if it has no position."""
    if not (structure.line and len(places)):
        return _apart_m(places, np.array([structure.longitude, structure.latitude], float))
    # Flattened about the first place, which is true enough to find the nearest point of the line.
    origin, squeeze = places[0], np.array([np.cos(np.radians(places[0, 1])), 1])
    parts = [np.array(part) - origin for part in structure.line]
    for part in parts:
        part[:, 0] = np.unwrap(_wrapped(part[:, 0]), period=360)
    line = shapely.MultiLineString([part * squeeze for part in parts])
    shapely.prepare(line)
    links = shapely.shortest_line(line, shapely.points(_wrapped(places - origin) * squeeze))
    return _apart_m(places, shapely.get_coordinates(links)[::2] / squeeze + origin)


def nearest(
    selection: Selection, place: Places, within_m: float, count: int
) -> list[tuple[Structure, float]]:
    """With their distances from one place, nearest first."""
    table, (longitude, latitude) = selection.table, place
    reach = np.degrees(within_m / EARTH_RADIUS_M)
    rows = selection.rows[
        ((table.south <= latitude + reach) & (table.north >= latitude - reach))[selection.rows]
    ]
    west, east = table.west[rows], table.east[rows]
    across = np.maximum(np.abs(_wrapped(longitude - (west + east) / 2)) - (east - west) / 2, 0)
    corners = np.column_stack([longitude + across, np.clip(latitude, table.south[rows], table.north[rows])])
    to_box_m = _apart_m(corners, place)
    order = np.argsort(to_box_m, kind="stable")[:_CANDIDATES]
    structures = selection.structures(rows[order[to_box_m[order] <= within_m]], lines=True)
    found = [(each, float(distances_m(each, place[None])[0])) for each in structures]
    return sorted((pair for pair in found if pair[1] <= within_m), key=lambda pair: pair[1])[:count]


def _apart_m(a: Places, b: Places) -> NDArray[np.float64]:
    (east_a, north_a), (east_b, north_b) = np.radians(a).T, np.radians(b).T
    rise, run = np.sin((north_b - north_a) / 2), np.sin((east_b - east_a) / 2)
    chord = np.sqrt(rise**2 + np.cos(north_a) * np.cos(north_b) * run**2)
    return 2 * EARTH_RADIUS_M * np.arcsin(np.minimum(chord, 1))


def _wrapped(degrees: Any) -> Any:
    return (degrees + 180) % 360 - 180
