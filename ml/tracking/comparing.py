"""The whole comparison of two aligned photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from ml import quality
from ml.finding import Finding
from ml.kinds import Kind
from ml.photo import Photo
from ml.tracking.alignment import Alignment
from ml.tracking.areas import examine_area
from ml.tracking.changes import Change, judge
from ml.tracking.cracks import examine_crack
from ml.tracking.evidence import Evidence
from ml.tracking.links import link
from ml.tracking.pieces import Views


@dataclass(frozen=True)
class Compared:
    """One defect, as the indices of its findings in each photo."""

    before: list[int]
    after: list[int]
    change: Change | None
    marks: list[list[list[float]]]  # What is new of it, in the later photo.


def examine(
    views: Views, earlier: Sequence[Finding], later: Sequence[Finding]
) -> tuple[list[Evidence], list[Evidence]]:
    """The earlier photo is "here"."""
    stations = [station[:2] for finding in earlier for line in finding.centre_lines for station in line]
    known = KDTree(stations) if stations else None

    def each_of(findings: Sequence[Finding], its: Views, *, is_later: bool) -> list[Evidence]:
        evidence = [
            examine_crack(finding, its, is_later=is_later, known=known)
            if finding.kind == Kind.CRACK
            else examine_area(finding, its, is_later=is_later)
            for finding in findings
        ]
        if not is_usable[not is_later]:  # The other photo cannot show that anything is absent.
            evidence = [replace(each, absent=0, gone=0) for each in evidence]
        return evidence if all(is_usable) else [replace(e, beyond=0, width=None, marks=[]) for e in evidence]

    is_usable = [quality.judge(photo.pixels).usable for photo in (views.here, views.there)]
    return each_of(earlier, views, is_later=False), each_of(later, views.swapped(), is_later=True)


def compare(
    before: Photo, after: Photo, earlier: Sequence[Finding], later: Sequence[Finding], alignment: Alignment
) -> list[Compared]:
    evidence = examine(Views(before, after, alignment), earlier, later)
    defects = DisjointSet((side, index) for side in (0, 1) for index in range(len(evidence[side])))
    for each in link(earlier, later, alignment):
        defects.merge((0, each.first), (1, each.second))
    compared = []
    for members in sorted(map(sorted, defects.subsets())):
        ours, theirs = ([index for its, index in members if its == side] for side in (0, 1))
        change = judge([evidence[0][i] for i in ours], [evidence[1][j] for j in theirs])
        marks = [mark for side, index in members for mark in evidence[side][index].marks]
        compared.append(Compared(ours, theirs, change, marks if change and change.is_larger else []))
    return compared
