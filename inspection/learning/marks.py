"""What reviewers have said of a photo, as labels that later edits do not change."""

from typing import Any

import shapely

from inspection.models import Finding, Verdict
from ml import finding as measured
from ml.kinds import Kind

MIN_STROKE_PX = 6


def marks_of(photo_id: int) -> dict[str, list[dict[str, Any]]]:
    marks: dict[str, list[dict[str, Any]]] = {"confirmed": [], "rejected": []}
    for finding in Finding.objects.filter(photo=photo_id, archived_at=None):
        is_drawn = finding.origin == Finding.Origin.PERSON
        mark = {"kind": finding.kind, "box": finding.box, "outline": finding.outline}
        if finding.verdict == Verdict.ACCEPTED:
            outline = _stroke(finding) if is_drawn and finding.centre_lines else finding.outline
            marks["confirmed"].append(mark | {"outline": outline, "is_own": is_drawn or finding.is_reshaped})
        if not is_drawn and (
            finding.verdict == Verdict.REJECTED or finding.suggested_kind not in ("", finding.kind)
        ):
            marks["rejected"].append(mark | {"kind": finding.suggested_kind or finding.kind})
    return marks


def _stroke(crack: Finding) -> list[list[list[float]]]:
    """A drawn crack's outline is the reviewer's brush, which would teach the model to outline as loosely."""
    lines = shapely.MultiLineString(
        [[station[:2] for station in line] for line in crack.centre_lines if len(line) > 1]
    )
    shape = lines.buffer(max(MIN_STROKE_PX, crack.mean_width_px or 0) / 2 - 0.5, quad_segs=2).simplify(0.3)
    return [
        shapely.get_coordinates(ring).round(1).tolist()
        for ring in shapely.get_rings(shapely.get_parts(shape))
    ]


def findings_in(marks: dict[str, list[dict[str, Any]]], verdict: str) -> list[measured.Finding]:
    return [
        measured.Finding(Kind[mark["kind"].upper()], None, mark["box"], 0, mark["outline"])
        for mark in marks[verdict]
    ]
