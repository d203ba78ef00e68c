"""The whole comparison of two aligned photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scipy.cluster.hierarchy import DisjointSet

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


def examine(findings: Sequence[Finding], views: Views, *, is_later: bool) -> list[Evidence]:
    """The findings are of the photo that is "here"."""
    evidence = [
        (examine_crack if finding.kind == Kind.CRACK else examine_area)(finding, views, is_later=is_later)
        for finding in findings
    ]
    if findings and not quality.judge(views.there.pixels).usable:  # It cannot show that anything is absent.
        return [replace(each, absent=0, gone=0, beyond=0, width=None, marks=[]) for each in evidence]
    return evidence


def compare(
    before: Photo, after: Photo, earlier: Sequence[Finding], later: Sequence[Finding], alignment: Alignment
) -> list[Compared]:
    views = Views(before, after, alignment)
    evidence = examine(earlier, views, is_later=False), examine(later, views.swapped(), is_later=True)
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
