"""Where a vehicle was at each moment, and how far it had come."""

from typing import Any

import numpy as np
from pyproj import Geod

from ml.arrays import Points, Values

WGS84 = Geod(ellps="WGS84")
WANDER_M = 3  # A receiver that stands still reports positions this far apart.
GAP_S, GAP_M = 10, 50  # A step longer than both, and far longer than the usual one, was not recorded.
BRIEF_S = 60  # A break this short is a tunnel on the same drive. After a longer one, the way is unknown.
MAX_SPEED_M_S, LONGEST_TUNNEL_M = 90, 25_000
END_SLACK_S = 0.5


class Journey:
    """From rows of time in seconds, latitude, longitude and segment, in order of time."""

    def __init__(self, rows: Any) -> None:
        self.times, self._north, east, segments = np.asarray(rows, float).reshape(-1, 4).T.copy()
        self._east = np.unwrap(east, period=360)
        steps_m = np.asarray(WGS84.line_lengths(east, self._north))
        steps_s, is_break = np.diff(self.times), np.diff(segments) != 0
        self.length_m = float(steps_m[~is_break].sum())  # As recorded: within segments, and unsmoothed.
        is_jump = (steps_m > GAP_M) & (steps_m > MAX_SPEED_M_S * steps_s)
        usual_s = np.median(steps_s) if len(steps_s) > 2 else np.inf
        is_silence = (steps_m > GAP_M) & (steps_s > max(GAP_S, 5 * usual_s))
        self._is_gap = is_break | is_jump | is_silence
        self._is_unknown = is_jump | (is_break & (steps_s > BRIEF_S)) | (steps_m > LONGEST_TUNNEL_M)
        self._progress = self._without_wander()

    @property
    def duration_s(self) -> float:
        return float(self.times[-1] - self.times[0])

    def covers(self, times: Values) -> Values:
        """Whether each moment lies on the track, and in none of its gaps."""
        step = np.searchsorted(self.times, times, "right") - 1
        step = step.clip(0, len(self.times) - 1)
        in_gap = np.r_[self._is_gap, False][step] & (times > self.times[step])
        return (times >= self.times[0] - END_SLACK_S) & (times <= self.times[-1] + END_SLACK_S) & ~in_gap

    def travelled_m(self, times: Values) -> Values:
        """NaN where the track does not cover the moment."""
        return np.where(self.covers(times), np.interp(times, *self._progress), np.nan)

    def positions(self, times: Values) -> Points:
        """Longitude and latitude, or NaN."""
        east, north = (np.interp(times, self.times, axis) for axis in (self._east, self._north))
        return np.where(
            self.covers(times)[:, None], np.column_stack([(east + 180) % 360 - 180, north]), np.nan
        )

    def speeds_m_s(self, times: Values, over_s: float) -> Values:
        """From end to end of that long around each moment, so that wander does not add up."""
        (east, north), (later_east, later_north) = (
            [np.interp(times + shift, self.times, axis) for axis in (self._east, self._north)]
            for shift in (-over_s / 2, over_s / 2)
        )
        span_s = np.minimum(times + over_s / 2, self.times[-1]) - np.maximum(
            times - over_s / 2, self.times[0]
        )
        metres = 111_200 * np.hypot((later_east - east) * np.cos(np.radians(north)), later_north - north)
        return metres / np.maximum(span_s, 0.01)

    def pieces(self, start_s: float, end_s: float) -> list[Points]:
        """Its way between those times as longitudes and latitudes, broken only where that is unknown."""
        cuts = self.times[1:][self._is_unknown]
        times = np.unique(np.r_[start_s, self._progress[0].clip(start_s, end_s), end_s])
        times = times[self.covers(times)]
        parts = np.split(self.positions(times), np.searchsorted(times, cuts))
        return [part for part in parts if len(part) > 1]

    def _without_wander(self) -> tuple[Values, Values]:
        """Times and distances, of the points that have left the last such point behind."""
        times, east, north = (each.tolist() for each in (self.times, self._east, self._north))
        unknown = self._is_unknown.tolist()
        kept, anchor = [(times[0], 0.0)], 0
        for index in range(1, len(times)):
            metres = WGS84.inv(east[anchor], north[anchor], east[index], north[index])[2]
            if unknown[index - 1] or metres >= WANDER_M or index == len(times) - 1:
                so_far = kept[-1][1]
                if anchor < index - 1 and (unknown[index - 1] or times[index - 1] - times[anchor] > 2):
                    kept.append((times[index - 1], so_far))  # It stood until then.
                kept.append((times[index], so_far + (0 if unknown[index - 1] else metres)))
                anchor = index
        return np.array([time for time, _ in kept]), np.array([metres for _, metres in kept])
