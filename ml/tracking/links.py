"""Which findings of two aligned photos lie on each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from ml.arrays import Points
from ml.finding import Finding
from ml.kinds import Kind
from ml.shapes import filled
from ml.tracking.alignment import Alignment

SAMPLES = 128  # Points spread evenly over each finding.
SLACK_PX = 4  # In the coarser photo.
MIN_SHARE = 0.25  # Of either finding.
MIN_COMMON_PX = 80  # Of two long cracks that each run out of the other's photo.
MIN_SUPPORT = 0.1


class Link(NamedTuple):
    first: int
    second: int
    # A bit for each of the finding's samples that lies on the other finding.
    of_first: int
    of_second: int


def share_of(bits: int) -> float:
    return bits.bit_count() / SAMPLES


def link(
    first: Sequence[Finding], second: Sequence[Finding], alignment: Alignment, *, is_vouched: bool = False
) -> list[Link]:
    """With `is_vouched`, a person aligned the photos, and the surface need not be recognised."""
    least = -1 if is_vouched else MIN_SUPPORT
    forwards = _lying_on(first, second, alignment, least)
    backwards = _lying_on(second, first, alignment.reversed(), least)
    links = []
    for i, j in sorted(forwards.keys() | {(i, j) for j, i in backwards}):
        bits = forwards.get((i, j), 0), backwards.get((j, i), 0)
        common_px = share_of(bits[0]) * (first[i].length_px or 0)
        if max(map(share_of, bits)) >= MIN_SHARE or common_px >= MIN_COMMON_PX:
            links.append(Link(i, j, *bits))
    return links


def _lying_on(
    ours: Sequence[Finding], theirs: Sequence[Finding], alignment: Alignment, least_support: float
) -> dict[tuple[int, int], int]:
    bits: dict[tuple[int, int], int] = {}
    shapes = shapely.STRtree([filled(finding.outline) for finding in theirs])
    for i, finding in enumerate(ours):
        points = samples(finding)
        slack = SLACK_PX * max(1, float(np.median(alignment.zoom(points))))
        trusted = alignment.support(points) > least_support
        found = shapes.query(shapely.points(alignment.there(points)), "dwithin", slack)
        for sample, j in found.T.tolist():
            if trusted[sample] and theirs[j].kind == finding.kind:
                bits[i, j] = bits.get((i, j), 0) | 1 << sample
    return bits


def samples(finding: Finding) -> Points:
    if finding.kind == Kind.CRACK and finding.centre_lines:
        points = np.array([station[:2] for line in finding.centre_lines for station in line], np.float64)
    else:
        left, top, right, bottom = finding.box
        points = np.mgrid[left:right:48j, top:bottom:48j].reshape(2, -1).T
        points = points[shapely.contains_xy(filled(finding.outline), points)]
        points = points if len(points) else np.array(finding.outline[0], np.float64)
    return points[((np.arange(SAMPLES) + 0.5) * len(points) / SAMPLES).astype(int)]
