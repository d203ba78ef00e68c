"""Analysing photos again. Whatever a person has touched stays as it is, and is not found a second time."""

from typing import Any

import shapely
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from inspection.models import Action, Defect, Edit, Finding, Kinship, Override, Photo, Ruling, Verdict
from inspection.review.edits import Measurer
from inspection.review.recording import new_defects
from ml import finding as measured
from ml import shapes
from ml.arrays import Rgb
from ml.errors import InputError

SLACK_PX = 12  # Two models' outlines of one crack lie within this of each other.
MOSTLY_NEW = 0.5  # With this share outside what people have ruled on, that part is a finding of its own.


def merge_in(photo: Photo, found: list[measured.Finding], pixels: Rgb) -> list[Finding]:
    """The unsaved findings to add. Archives those that they replace. Call inside `changing`."""
    touched = (
        Q(version__gt=0)
        | ~Q(verdict=Verdict.UNREVIEWED)
        | Exists(Override.objects.filter(finding=OuterRef("pk")))
        | Exists(Kinship.objects.filter(Q(finding=OuterRef("pk")) | Q(other=OuterRef("pk"))))
        | Exists(Ruling.objects.filter(finding=OuterRef("pk")))
        | Exists(Action.objects.filter(defect=OuterRef("defect")))
    )
    earlier = Finding.objects.filter(photo=photo)
    ruled = list(earlier.filter(touched))
    claims, labelled = _claims(ruled), []
    for old in earlier.filter(~touched, archived_at=None).select_related("defect"):
        shape = shapes.filled(old.outline)
        if old.kind in claims and claims[old.kind].intersects(shape):
            ruled.append(old)  # What would replace it might be taken for its neighbour, and lost.
        else:
            labelled.append((shape, old.defect))
            Finding.objects.filter(pk=old.pk).update(archived_at=timezone.now())
    claims = _claims(ruled)

    measure, rows = Measurer(photo, [], pixels), []
    for each in found:
        values = each.as_json(None)
        if claims or labelled:
            shape = shapes.filled(each.outline)
            if (claimed := claims.get(each.kind.slug)) and claimed.intersects(shape):
                if (shape - claimed).area < MOSTLY_NEW * shape.area:
                    continue
                try:
                    values |= measure(each.kind.slug, shape := shape - claimed, is_box=not each.centre_lines)
                except InputError:  # Only a sliver is left.
                    continue
            values["defect"] = _take_label(labelled, each.kind.slug, shape)
        rows.append(values)
    unlabelled = [values for values in rows if not values.get("defect")]
    for values, defect in zip(
        unlabelled, new_defects(photo.survey.structure_id, [v["kind"] for v in unlabelled]), strict=True
    ):
        values["defect"] = defect
    findings = [Finding(photo=photo, analysis=photo.analysis, **values) for values in rows]
    for finding in findings:
        finding.rescale(photo.scale)
    return findings


def _claims(findings: list[Finding]) -> dict[str, shapes.Shape]:
    """By kind, where people have ruled: also what they cut away, and what was once of that kind."""
    parts: dict[str, list[shapes.Shape]] = {}
    befores: list[dict[str, Any]] = [
        *Edit.objects.filter(findings__in=findings, is_undone=False).values_list("before", flat=True)
    ]
    for finding in findings:
        states = [before[str(finding.pk)] for before in befores if str(finding.pk) in before]
        if finding.archived_at and not states:  # Drawn or split off, and then undone.
            continue
        outlines = [finding.outline, *(state["outline"] for state in states if "outline" in state)]
        for kind in {finding.kind, *(state["kind"] for state in states if "kind" in state)}:
            parts.setdefault(kind, []).extend(map(shapes.filled, outlines))
    return {kind: shapely.union_all(each).buffer(SLACK_PX, quad_segs=2) for kind, each in parts.items()}


def _take_label(labelled: list[tuple[shapes.Shape, Defect]], kind: str, shape: shapes.Shape) -> Defect | None:
    overlaps = [(old & shape).area if defect.kind == kind else 0 for old, defect in labelled]
    return labelled.pop(overlaps.index(max(overlaps)))[1] if any(overlaps) else None
