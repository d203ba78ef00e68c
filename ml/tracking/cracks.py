"""Following a crack's line through another photo, piece by piece, at the coarser of the two resolutions."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.ndimage import binary_closing, find_objects, label, uniform_filter1d
from scipy.spatial import KDTree

from ml.arrays import Plane, Points, Values
from ml.finding import Finding
from ml.measuring.centre_lines import CentreLine
from ml.tracking.alignment import Window, within
from ml.tracking.evidence import Evidence
from ml.tracking.pieces import MARGIN_PX, Piece, Readings, Views
from ml.tracking.tips import traced_on

# Lengths here are in steps: the coarser photo's pixels, or larger ones for a wide crack.
WIDEST_PX = 9
SPACING_PX = 2
PIECE, RUN = 64, 7  # Stations that are cut out together, and that are judged together.
PRESENT, ABSENT = 0.5, 0.45  # The other photo's darkness, as a share of this one's.
CLEAR = 2.5  # The missing darkness, in spreads of the difference between the photos beside the crack.
CLEAR_TO_REPAIR = 2.0
PLAIN, TRACE, LOPSIDED = 0.15, 0.05, 3
FAINTEST = 0.012
SAME_BESIDE, SAME_AROUND = 0.3, 0.35
MIN_ABSENT_RUN = 6
KNOWN_PX = 3
TRACED_LINES, TRACED_SHARE = 6, 0.35
END_ERROR_PX, LENGTH_ERROR = 11, 0.015
WIDTH_ERROR_PX, WIDTH_ERROR = 0.08, 0.04
MISMATCH_ERROR, MOST_MISMATCH = 0.7, 0.6
MIN_WIDTHS = 10

Known: TypeAlias = KDTree | None  # The stations of the cracks that were found in the earlier photo.


@dataclass(frozen=True)
class _Stations:
    points: Points
    step: float
    spacing: float
    framed: Values
    present: Values
    absent: Values
    gone: Values
    widths: Plane  # Where it is present and the surface beside it alike: here, there, and the mismatch.

    @property
    def marks(self) -> list[list[list[float]]]:
        return [self.points[run].round(1).tolist() for (run,) in find_objects(label(self.absent)[0])]


def examine_crack(finding: Finding, views: Views, *, is_later: bool, known: Known = None) -> Evidence:
    lines = sorted((np.array(line, np.float64) for line in finding.centre_lines), key=len, reverse=True)
    middle = np.reshape(finding.box, (2, 2)).mean(axis=0, keepdims=True)
    zoom = float(np.median(views.alignment.zoom(np.concatenate(lines)[:, :2] if lines else middle)))
    evidence = Evidence(True, zoom, finding.length_px or 0)
    followed = [
        each
        for line in lines
        if (each := _follow(line[:, :2], _width_of(line), views, known if is_later else None))
    ]
    if not followed:
        return evidence
    for name in ("framed", "present", "absent", "gone"):
        setattr(evidence, name, sum(each.spacing * int(getattr(each, name).sum()) for each in followed))
    step = followed[0].step
    evidence.error = math.hypot(END_ERROR_PX * step, LENGTH_ERROR * (evidence.present + evidence.absent))
    if len(widths := np.concatenate([each.widths for each in followed])) >= MIN_WIDTHS:
        changes = widths[:, 0] - widths[:, 1]
        evidence.width, evidence.wider_by = (
            _trimmed_mean(widths[:, 0]),
            _trimmed_mean(changes),
        )
        # Light from another side changes both the surface's marks and the shade inside a crack.
        share = WIDTH_ERROR + MISMATCH_ERROR * min(abs(float(np.median(widths[:, 2]))), MOST_MISMATCH)
        scatter = float(np.subtract(*np.percentile(changes, [84, 16]))) / math.sqrt(len(widths) / 4)
        evidence.width_error = math.hypot(WIDTH_ERROR_PX * step + share * evidence.width, scatter)
    further = _beyond_the_tips(lines, evidence, views, known, is_later=is_later) if evidence.present else []
    evidence.beyond = sum(each.spacing * int(each.absent.sum()) for each in further) / (
        1 if is_later else zoom
    )
    evidence.marks = [mark for each in (followed + further if is_later else further) for mark in each.marks]
    return evidence


def _trimmed_mean(values: Values) -> float:
    """SciPy's takes half a second to import, in every process."""
    cut = len(values) // 10
    return float(np.sort(values)[cut : len(values) - cut].mean())


def _width_of(line: Plane) -> float:
    known = line[np.isfinite(line[:, 2]), 2]
    return float(np.percentile(known, 75)) if len(known) else 2.0


def _beyond_the_tips(
    lines: list[Plane], evidence: Evidence, views: Views, known: Known, *, is_later: bool
) -> list[_Stations]:
    """In the later photo, whichever the finding is of."""
    later, zoom = (views, 1.0) if is_later else (views.swapped(), evidence.zoom)
    paths = [line[:, :2] if is_later else views.alignment.there(line[:, :2]) for line in lines]
    own, further = KDTree(np.concatenate(paths)), []
    for line, path in zip(lines[:TRACED_LINES], paths, strict=False):
        for way in (1, -1):
            width = zoom * _width_of(line[::way][-20:])
            step = max(1, 1 / float(later.alignment.zoom(path[::way][-1:])[0]), width / WIDEST_PX)
            reach_px = TRACED_SHARE * evidence.size * zoom
            trace = traced_on(later.here, path[::way], step, width / step, reach_px)
            if trace is not None:
                trace = trace[: 4 + np.argmax(np.r_[own.query(trace[8:])[0] < 3 * step, True])]
                if len(trace) > 12 and (stations := _follow(trace, width, later, known)):
                    further.append(stations)
    return further


def _follow(line: Points, width: float, views: Views, known: Known) -> _Stations | None:
    here, there, alignment = views
    on_both = within(alignment.there(line), there)
    if not on_both.any():
        return None
    step = max(1, 1 / float(np.median(alignment.zoom(line[on_both]))), width / WIDEST_PX)
    along = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    count = max(2, round(along[-1] / (SPACING_PX * step)))
    at = (np.arange(count) + 0.5) * along[-1] / count
    points = np.column_stack([np.interp(at, along, line[:, axis]) for axis in (0, 1)])
    normals = CentreLine(points, np.zeros(0), (0, 0)).directions(3)[:, ::-1] * (-1, 1)
    moved, zooms = alignment.there(points), alignment.zoom(points)
    framed = within(moved, there, 5 * step * zooms[:, None])
    framed &= within(points, here, 3 * step)
    if not framed.any():
        return None
    parts = []
    for piece in np.array_split(np.arange(count), math.ceil(count / PIECE)):
        if len(piece := piece[framed[piece]]):
            window = Window.around(points[piece], step, MARGIN_PX)
            inside = window.from_photo(points)
            parts.append(Piece(views, window, inside, width / step).read(inside[piece], normals[piece]))
    read = Readings(*map(np.concatenate, zip(*parts, strict=True)))

    def in_runs(values: Plane) -> Plane:
        rows = np.zeros((count, values[0].size + 1))
        rows[framed] = np.column_stack([values, np.ones(len(values))])
        sums = uniform_filter1d(rows, RUN, axis=0, mode="constant")
        return sums[:, :-1] / np.maximum(sums[:, -1:], 1e-6)

    darkness = in_runs(read.darkness)
    ours = darkness.min(axis=1)
    theirs = np.minimum(*np.hsplit(in_runs(read.darkness_there), 2)).max(axis=1)
    support, likeness = alignment.support(points), in_runs(read.likeness).min(axis=1)
    surviving, noise, grain = in_runs(np.column_stack([read.surviving, read.noise, read.grain_there])).T
    is_beside, is_line = likeness > SAME_BESIDE, framed & (ours > FAINTEST)
    expected = ours * np.where(is_beside, surviving, 1)  # A coating takes the surface's marks with it.
    is_fainter = is_line & (theirs < ABSENT * expected)
    # A gap beside a step shows or hides with the viewpoint, but the step shows from anywhere.
    is_plain = np.ptp(in_runs(read.around_there), axis=1) < PLAIN * ours + 3 * grain
    is_plain &= theirs < TRACE * ours + 1.5 * grain
    is_plain &= darkness.max(axis=1) < LOPSIDED * ours  # A shadow's edge along a stain's.
    missing = is_fainter & is_plain & (expected - theirs > CLEAR * noise)
    if known is not None:  # A faint stretch that has opened is wider, and no longer.
        slack = (KNOWN_PX * step + width / 2) * zooms
        missing &= known.query(moved)[0] > slack
    has_width = (is_line & is_beside & (theirs > 0.15 * ours) & ~missing)[framed]
    return _Stations(
        points,
        step,
        float(along[-1] / count),
        framed,
        present=framed & (theirs > PRESENT * ours) & ((support > 0.2) | is_beside),
        absent=_in_long_runs(
            missing & (is_beside | _borne_out(missing, is_beside, support)) & (support > 0.2)
        ),
        gone=is_fainter & (expected > CLEAR_TO_REPAIR * noise) & (support > SAME_AROUND),
        widths=np.column_stack([step * read.widths, read.mismatch])[has_width],
    )


def _borne_out(missing: Values, is_beside: Values, support: Values) -> Values:
    """A shadow's edge spoils the likeness of part of a stretch. Something in front spoils it all."""
    runs = label(missing)[0]
    return (np.bincount(runs, is_beside) > 0.35 * np.bincount(runs))[runs] & (support > 0.85)


def _in_long_runs(marked: Values) -> Values:
    runs = label(marked | binary_closing(marked, np.ones(4)))[0]
    return (runs > 0) & (np.bincount(runs)[runs] >= MIN_ABSENT_RUN)
