"""Laying a drive's files on one timeline, and that timeline along the road."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import groupby
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from ml.arrays import Points, Values
from ml.pavement.alignment import Alignment
from ml.pavement.journey import WGS84, Journey
from ml.pavement.sources import Source, Track
from ml.pavement.steady import MAX_DRIVE_KM, MAX_SPEED_KMH, Steady

CLOCK_SLACK_S = 2  # Clocks count whole seconds: clips this close follow each other.
ZONE_STEP_S, MAX_ZONE_S = 1800, 14 * 3600
HEADING_M = 10
CRAWL_M_S = 3


class Places(NamedTuple):
    """NaN where unknown."""

    chainages_m: Values
    is_increasing: Values
    positions: Points


@dataclass
class Plan:
    """It can be kept as JSON. Times are seconds from the start of the first file."""

    starts_s: list[float]  # Of each source, in the order given.
    duration_s: float
    is_timed: bool  # Pictures with no clock are only numbered.
    basis: str = "none"  # track, pictures, steady or none
    rows: list[list[float]] = field(default_factory=list)  # Of the journey.
    offset_s: float = 0  # The track's time when the first file starts.
    steady: list[float] = field(default_factory=list)  # Start, metres a second with a sign, and seconds.
    day: str | None = None  # By the track's clock, in UTC, or else by the camera's.
    notes: list[str] = field(default_factory=list)  # What was assumed.
    problems: list[str] = field(default_factory=list)

    @cached_property
    def journey(self) -> Journey | None:
        return Journey(self.rows) if self.rows else None

    def travelled_m(self, times: Values) -> Values:
        """NaN where unknown."""
        if self.journey:
            return self.journey.travelled_m(times + self.offset_s)
        _, speed, until_s = self.steady or (0, np.nan, 0)
        return np.where(times <= until_s + 1e-6, abs(speed) * times, np.nan)

    def slot(self, time_s: float, length_m: float) -> float:
        """Lengths of road count up from 0. Where the position is unknown, seconds count down instead."""
        metres = float(self.travelled_m(np.array([time_s]))[0])
        return -1 - time_s // 1 if np.isnan(metres) else metres // length_m

    def apart_m(self, first_s: float, second_s: float) -> float:
        """In a straight line. It must have a journey."""
        assert self.journey is not None
        ends = self.journey.positions(np.array([first_s, second_s]) + self.offset_s)
        return float(WGS84.line_length(*ends.T))

    def may_be_standing(self, time_s: float) -> bool:
        """Also just before and after a halt, where a speed taken across the moment is too high."""
        near, journey = time_s + self.offset_s + np.array([-1, 0, 1]), self.journey
        return not journey or any(journey.speeds_m_s(near, over_s).min() < CRAWL_M_S for over_s in (2, 6))

    def ways(self) -> list[Points]:
        """Where it was while filming. The track may have begun at the depot."""
        return self.journey.pieces(self.offset_s, self.offset_s + self.duration_s) if self.journey else []

    def place(self, times: Values, road: Alignment | None) -> Places:
        """With no `road`, chainage is the distance driven along the track."""
        travelled, always = self.travelled_m(times), np.ones(len(times), bool)
        if not self.journey:
            start_m, speed, _ = self.steady or (0, 1, 0)
            chainages = start_m + np.sign(speed) * travelled
            if road is None:
                return Places(chainages, always & (speed > 0), np.full((len(times), 2), np.nan))
            positions = road.positions(chainages)
            return Places(
                np.where(np.isnan(positions[:, 0]), np.nan, chainages), always & (speed > 0), positions
            )
        positions = self.journey.positions(times + self.offset_s)
        if road is None:
            return Places(travelled, always, positions)
        chainages = road.chainages(positions)
        return Places(chainages, _is_increasing(times, travelled, chainages), positions)


def plan_drive(
    sources: Sequence[Source], tracks: Sequence[Track], offset_s: float | None, steady: Steady | None
) -> Plan:
    """A track comes before the pictures' own positions, and those before a steady speed."""
    if not sources:
        return Plan([], 0, is_timed=False)
    plan, began = _timeline(sources)
    has_positions = any(source.latitude is not None for source in sources)
    plan.problems += [
        f"{each.name} is cut short. Its first part is used." for each in tracks if not each.is_whole
    ]
    if tracks and plan.is_timed:
        _follow(plan, sources, tracks, began, offset_s)
    elif tracks and not has_positions:
        plan.problems.append(
            "The pictures do not all hold the time when they were taken, so no track can place them."
        )
    if has_positions and (plan.basis == "none" or not _overlap_s(plan, plan.offset_s)):
        notes = [
            "Positions are those that the pictures hold." + " The track does not cover them." * bool(tracks)
        ]
        rows = _own_rows(plan, sources)
        return replace(plan, basis="pictures", rows=rows, offset_s=0, notes=notes, problems=[])
    if plan.basis == "none" and steady:
        _go_steadily(plan, steady)
    elif plan.basis == "none" and not plan.problems:
        plan.notes.append(
            "There is no track, and no start, end or speed was given, so frames have no chainage."
        )
    return plan


def off_the_road(plan: Plan, times: Values, places: Places) -> list[str]:
    """A note, if more than the odd frame has a place that is not on the road's line."""
    astray = int((np.isfinite(plan.travelled_m(times)) & np.isnan(places.chainages_m)).sum())
    note = f"{astray:,} of the {len(times):,} frames are off the road's line or past its ends, so in no unit."
    return [note] if astray > 2 or 0 < astray == len(times) else []


def without_road(count: int, frames: int) -> list[str]:
    """A note, if the model saw no road in more than the odd frame."""
    note = f"{count:,} of the {frames:,} frames show no road to the model, so it gave them no type."
    return [f"{note} Check the road area."] if count > 0.1 * frames else []


def _timeline(sources: Sequence[Source]) -> tuple[Plan, datetime | None]:
    """By the cameras' clocks, where those make sense, and otherwise end to end in order of name."""
    order = sorted(range(len(sources)), key=lambda index: _natural(sources[index].name))
    lengths = [source.duration_s or 0 for source in sources]
    clocks = [_moment(source.clock) for source in sources if source.clock]
    starts, has_video = [0.0] * len(sources), any(lengths)
    if len(clocks) == len(sources):
        by_clock, began, end_s = sorted(order, key=clocks.__getitem__), min(clocks), 0.0
        for moment, group in groupby(by_clock, clocks.__getitem__):
            alike = list(group)
            for number, index in enumerate(alike):  # Several pictures may share a second.
                start_s = (moment - began).total_seconds() + (0 if lengths[index] else number / len(alike))
                # A camera may stamp every chapter of one recording with its start.
                follows = lengths[index] and (number or abs(start_s - end_s) <= CLOCK_SLACK_S)
                starts[index] = end_s if follows else start_s
                end_s = starts[index] + lengths[index]
        return Plan(starts, float(max(np.add(starts, lengths))), is_timed=True, day=_day(began)), began
    end_s = 0.0
    for index in order:
        starts[index], end_s = end_s, end_s + (lengths[index] or 1)
    plan = Plan(starts, float(max(np.add(starts, lengths))), is_timed=has_video)
    if has_video and len(sources) > 1:
        plan.notes.append("Not every file holds its time, so they are taken to follow each other by name.")
    return plan, None


def _follow(
    plan: Plan,
    sources: Sequence[Source],
    tracks: Sequence[Track],
    began: datetime | None,
    offset_s: float | None,
) -> None:
    plan.basis = "track"
    if clocks := [_moment(track.clock) for track in tracks if track.clock]:
        first = min(clocks)
        shifted = [(track, (_moment(track.clock) - first).total_seconds()) for track in tracks if track.clock]
    else:
        first, shifted = None, _with_their_videos(plan, sources, tracks)
    segments: dict[tuple[int, float], int] = {}
    by_time = {
        round(time_s + shift_s, 3): [
            north,
            east,
            segments.setdefault((number, segment), len(segments)) * bool(first),
        ]
        for number, (track, shift_s) in enumerate(shifted)
        for time_s, north, east, segment in track.rows
    }
    plan.rows = [[time_s, *by_time[time_s]] for time_s in sorted(by_time)]
    if not plan.rows:
        plan.basis = "none"
        return
    if offset_s is not None:
        plan.offset_s = offset_s
    elif first and began:
        _set_by_clocks(plan, (began - first).total_seconds())
    elif first:
        plan.notes.append(
            "The video holds no time, so it is taken to start with the track. Check the offset."
        )
    covered_s, whole_s = _overlap_s(plan, plan.offset_s), max(plan.duration_s, 1)
    if first and covered_s:
        plan.day = _day(first + timedelta(seconds=plan.offset_s))
    if not covered_s:
        plan.problems.append(_apart(plan, first, began if offset_s is None else None))
    elif covered_s < whole_s - max(3, 0.02 * whole_s):
        plan.notes.append(
            f"The track covers {covered_s:,.0f} of {whole_s:,.0f} seconds. The rest has no position."
        )


def _with_their_videos(
    plan: Plan, sources: Sequence[Source], tracks: Sequence[Track]
) -> list[tuple[Track, float]]:
    """Subtitles count from the start of the video of the same name."""
    starts = {_stem(source.name): start_s for source, start_s in zip(sources, plan.starts_s, strict=True)}
    if len(tracks) == 1:
        return [(tracks[0], starts.get(_stem(tracks[0].name), 0))]
    plan.problems += [
        f"{each.name} has no video of its name." for each in tracks if _stem(each.name) not in starts
    ]
    return [(track, starts[_stem(track.name)]) for track in tracks if _stem(track.name) in starts]


def _set_by_clocks(plan: Plan, apart_s: float) -> None:
    """Many cameras write local time as if it were UTC, and some phones the time when filming ended."""
    plan.offset_s, whole_s = apart_s, max(plan.duration_s, 1)
    if _overlap_s(plan, apart_s) >= 0.5 * whole_s:
        plan.notes.append("The offset between video and track is from their clocks.")
        return
    zones = range(-MAX_ZONE_S, MAX_ZONE_S + 1, ZONE_STEP_S)
    fitting = [zone for zone in zones if _overlap_s(plan, apart_s - zone) >= 0.8 * whole_s]
    if _overlap_s(plan, apart_s - plan.duration_s) >= 0.9 * whole_s > 1:
        plan.offset_s -= plan.duration_s
        plan.notes.append("The video's time fits the track as the time when filming ended. Check the offset.")
    elif len(fitting) == 1:
        plan.offset_s -= fitting[0]
        plan.notes.append(
            f"The camera's clock is taken to be {abs(fitting[0]) / 3600:g} h "
            f"{'ahead of' if fitting[0] > 0 else 'behind'} the track's, by its time zone. Check the offset."
        )


def _overlap_s(plan: Plan, offset_s: float) -> float:
    assert plan.journey is not None
    return float(
        plan.journey.covers(np.linspace(0, plan.duration_s, 2000) + offset_s).mean() * max(plan.duration_s, 1)
    )


def _apart(plan: Plan, first: datetime | None, began: datetime | None) -> str:
    start_s, end_s = plan.rows[0][0], plan.rows[-1][0]
    if first and began:
        filmed, tracked = _span(began, plan.duration_s), _span(first, end_s)
        cause = f"the camera's clock says {filmed}, and the track is from {tracked} UTC"
    else:
        cause = (
            f"the track runs from {start_s:,.0f} to {end_s:,.0f} s, and the offset is {plan.offset_s:,.0f} s"
        )
    return (
        f"The track does not overlap the video in time: {cause}. The frames are kept, with no position. "
        "If it is the right track, set the offset: 0 means that they start together."
    )


def _own_rows(plan: Plan, sources: Sequence[Source]) -> list[list[float]]:
    placed = {
        start_s: [source.latitude, source.longitude, 0.0]
        for source, start_s in zip(sources, plan.starts_s, strict=True)
        if source.latitude is not None and source.longitude is not None
    }
    return [[start_s, *placed[start_s]] for start_s in sorted(placed)]


def _go_steadily(plan: Plan, steady: Steady) -> None:
    metres = None if steady.end_m is None else steady.end_m - steady.start_m
    if steady.speed_kmh and plan.is_timed:
        speed = steady.speed_kmh / 3.6
    elif metres:
        speed = abs(metres) / max(plan.duration_s, 1e-3)
    else:
        plan.problems.append("The pictures hold no times, so a speed cannot place them. Give the end.")
        return
    if plan.is_timed and 3.6 * speed > MAX_SPEED_KMH:
        plan.problems.append(
            f"From that start to that end would be {3.6 * speed:,.0f} km/h. Check their units."
        )
        return
    until_s = abs(metres or 1000 * MAX_DRIVE_KM) / speed
    plan.basis, plan.steady = "steady", [steady.start_m, -speed if (metres or 0) < 0 else speed, until_s]
    pace = f"a steady {3.6 * speed:.0f} km/h ({speed / 0.44704:.0f} mph)" if plan.is_timed else "even spacing"
    plan.notes.append(f"There is no track: chainage is estimated from {pace}, and is only as good as that.")


def _is_increasing(times: Values, travelled: Values, chainages: Values) -> Values:
    """By the chainage of the frames a little before and after each."""
    rising = np.ones(len(times), bool)
    known = np.flatnonzero(np.isfinite(chainages))
    known = known[np.argsort(times[known], kind="stable")]
    if len(known):
        behind, ahead = (
            np.interp(travelled[known] + shift, travelled[known], chainages[known])
            for shift in (-HEADING_M, HEADING_M)
        )
        rising[known] = ahead >= behind
    return rising


def _span(start: datetime, seconds: float) -> str:
    return f"{start:%Y-%m-%d %H:%M:%S} to {start + timedelta(seconds=seconds):%H:%M:%S}"


def _day(moment: datetime) -> str:
    return moment.date().isoformat()


def _moment(clock: str) -> datetime:
    moment = datetime.fromisoformat(clock)
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _stem(name: str) -> str:
    return PurePath(name).stem.casefold()


def _natural(name: str) -> str:
    """So that frame 9 comes before frame 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
