"""A road's own line, which gives every drive along it the same chainage."""

from typing import Any

import numpy as np
import shapely
from pyproj import Proj
from scipy.spatial import KDTree

from ml.arrays import Points, Values
from ml.errors import InputError
from ml.pavement.journey import WGS84

MAX_OFF_M = 35  # Further from the line, a vehicle is on another road.
MAX_LENGTH_KM = 3000
_STEP_M, _SAME_ROAD_M, _BEHIND_STEPS, _RETRACED_STEPS = 10, 20, 4, 6


class Alignment:
    """Parts of [longitude, latitude]. Chainage runs through them in order, and skips the space between."""

    def __init__(self, parts: Any, start_m: float = 0) -> None:
        lines = [np.asarray(part, float) for part in parts]
        self._flat = Proj(proj="aeqd", lon_0=lines[0][0][0], lat_0=lines[0][0][1], ellps="WGS84")
        self._from, self._to = (
            np.concatenate([line[cut] for line in lines]) for cut in (np.s_[:-1], np.s_[1:])
        )
        self._bearings, _, self._lengths = WGS84.inv(*self._from.T, *self._to.T)
        self._chainages = start_m + np.r_[0, np.cumsum(self._lengths)]
        self._part = np.repeat(np.arange(len(lines)), [len(line) - 1 for line in lines])
        self.start_m, self.end_m = start_m, float(self._chainages[-1])
        if self.end_m - start_m > 1000 * MAX_LENGTH_KM:
            raise InputError(f"The road's line is over the limit of {MAX_LENGTH_KM:,} km. Split the road.")

    @classmethod
    def joined(cls, parts: Any) -> list[Any]:
        """Parts that meet end to end as one, however a GIS ordered them, heading as the first does."""
        merged = shapely.get_parts(shapely.line_merge(shapely.MultiLineString(parts)))
        if len(parts) == 1 or len(merged) != 1:
            return list(parts)
        ahead = merged[0].project(shapely.Point(parts[0][1])) > merged[0].project(shapely.Point(parts[0][0]))
        return [shapely.get_coordinates(merged[0])[:: 1 if ahead else -1].tolist()]

    @classmethod
    def from_drives(cls, pieces: list[Points]) -> list[Any]:
        """The parts of a line for a road that has none: the ways driven, without what was driven before.

        Later pieces only add to its end, so they change no chainage.
        """
        ways = [way for piece in pieces if (way := cls([piece])).end_m > _STEP_M / 2]
        if not ways:
            return []
        even = [way.positions(np.linspace(0, way.end_m, 2 + int(way.end_m / _STEP_M))) for way in ways]
        points, way_of = np.concatenate(even), np.repeat(np.arange(len(even)), list(map(len, even)))
        flat = np.column_stack(ways[0]._flat(*points.T))
        near = KDTree(flat).query_ball_point(flat, _SAME_ROAD_M)
        is_again = np.array([min(others) < index - _BEHIND_STEPS for index, others in enumerate(near)])
        # Crossing its own way, as on a bridge, is over in a few steps.
        runs = np.split(np.arange(len(flat)), np.flatnonzero(np.diff(is_again) | (np.diff(way_of) != 0)) + 1)
        is_kept = np.concatenate(
            [[not is_again[run[0]] or len(run) < _RETRACED_STEPS] * len(run) for run in runs]
        )
        for _ in range(_SAME_ROAD_M // _STEP_M):  # So that new road joins the old.
            is_kept |= np.r_[is_kept[1:] & (np.diff(way_of) == 0), False]
        kept = np.flatnonzero(is_kept)
        parts = np.split(
            points[kept].round(7), np.flatnonzero((np.diff(kept) > 1) | (np.diff(way_of[kept]) != 0)) + 1
        )
        return [
            part.tolist() for number, part in enumerate(parts) if len(part) > (_BEHIND_STEPS if number else 1)
        ]

    def chainages(self, points: Points) -> Values:
        """NaN for a point that is unknown, off the road, or beyond its ends."""
        found = np.full(len(points), np.nan)
        known = np.flatnonzero(np.isfinite(points).all(axis=1))
        starts, ends, flat = (
            np.column_stack(self._flat(*e.T)) for e in (self._from, self._to, points[known])
        )
        tree = shapely.STRtree(shapely.linestrings(np.stack([starts, ends], axis=1)))
        near, step = tree.query_nearest(shapely.points(flat), MAX_OFF_M, all_matches=False)
        along = ends[step] - starts[step]
        share = ((flat[near] - starts[step]) * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-9)
        unbounded = self._chainages[step] + share * self._lengths[step]
        bounded = self._chainages[step] + share.clip(0, 1) * self._lengths[step]
        is_beyond = ((step == 0) & (unbounded < self.start_m - 2)) | (
            (step == len(starts) - 1) & (unbounded > self.end_m + 2)
        )
        found[known[near]] = np.where(is_beyond, np.nan, bounded)
        return found

    def positions(self, chainages: Values) -> Points:
        """NaN beyond its ends."""
        step = self._step_at(chainages)
        east, north = self._from[step].T
        east, north, _ = WGS84.fwd(east, north, self._bearings[step], chainages - self._chainages[step])
        is_on = (chainages >= self.start_m - 0.1) & (chainages <= self.end_m + 0.1)
        return np.where(is_on[:, None], np.column_stack([east, north]), np.nan)

    def between(self, start_m: float, end_m: float) -> list[Any]:
        """That stretch of it, in parts."""
        ends = np.clip([start_m, end_m], self.start_m, self.end_m)
        first, last = self._step_at(ends)
        steps = np.arange(first, last + 1)
        starts, stops = self._from[steps], self._to[steps]
        starts[0], stops[-1] = self.positions(ends)
        groups = np.split(np.arange(len(steps)), np.flatnonzero(np.diff(self._part[steps])) + 1)
        return [np.vstack([starts[group], stops[group[-1]]]).round(6).tolist() for group in groups]

    def _step_at(self, chainages: Values) -> Values:
        return (np.searchsorted(self._chainages, chainages, "right") - 1).clip(0, len(self._lengths) - 1)
