"""A survey's findings, each with who or what found it, who reviewed it, and what they said."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import F, QuerySet

from inspection.models import Comment, Decision, Edit, Finding, Survey, Verdict


@dataclass(frozen=True)
class Sighting:
    finding: Finding
    model: str  # The version that found it. Blank if a person drew it.
    drawn_by: str
    reviewed_by: str
    reviewed_at: datetime | None
    comments: list[str]

    @property
    def found_by(self) -> str:
        if self.finding.origin == Finding.Origin.PERSON:
            return f"Drawn by {self.drawn_by or 'a person'}"
        return f"Model {self.model or 'of unknown version'}" + (
            ", reshaped by a person" if self.finding.is_reshaped else ""
        )


def standing(survey: Survey) -> list[Sighting]:
    """The worst state first, then those with none; within a state, the widest first."""
    findings = Finding.objects.standing().filter(photo__survey=survey).for_lists().widest_first()
    rows = list(_with_model(findings.select_related("rated__override__made_by")))  # Too many to fetch by id.
    rows.sort(key=lambda row: -(getattr(getattr(row, "rated", None), "state", None) or 0))
    return trace(rows, finding__photo__survey=survey)


def ever_found(survey: Survey) -> Any:
    """With those that were rejected, ready to be paged and then traced."""
    return _with_model(Finding.objects.live().filter(photo__survey=survey).for_lists())


def _with_model(findings: QuerySet[Finding]) -> Any:
    return findings.annotate(model_version=F("analysis__model"))


def trace(findings: list[Any], **scope: Any) -> list[Sighting]:
    """`scope` is a filter on `finding` that takes in all of these."""
    decisions = Decision.objects.filter(**scope).exclude(edit__is_undone=True).order_by("pk")
    last = {pk: rest for pk, *rest in decisions.values_list("finding", "made_by__username", "made_at")}
    drawn = Edit.findings.through.objects.filter(**scope, finding__origin=Finding.Origin.PERSON)
    first_editor = dict(drawn.order_by("-edit").values_list("finding", "edit__made_by__username"))
    comments = defaultdict(list)
    for comment in Comment.objects.filter(**scope, edit__is_undone=False).select_related("made_by"):
        comments[comment.finding_id].append(f"{comment.made_by}: {comment.text}")
    sightings = []
    for finding in findings:
        reviewed: Any = finding.verdict != Verdict.UNREVIEWED and last.get(finding.pk)
        who, when = reviewed or ("", None)
        model = (finding.origin == Finding.Origin.MODEL and finding.model_version) or ""
        sightings.append(
            Sighting(finding, model, first_editor.get(finding.pk, ""), who, when, comments[finding.pk])
        )
    return sightings
