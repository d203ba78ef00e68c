"""A structure's suggested condition, and the reasons for it."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import Exists, OuterRef
from django.template.defaultfilters import pluralize
from django.utils import timezone

from assets.models import Condition, Structure
from inspection.models import Finding, Photo, Quantities, RejectedFile, Survey
from inspection.rating.elements import Evidence, gather
from inspection.rating.rules import Rules, rules_of
from inspection.rating.standards import Rule
from inspection.rating.wording import state_of

NAMED = 3  # Elements that a sentence lists before it counts the rest.


@dataclass(frozen=True)
class Assessment:
    condition: str  # Blank where the evidence supports none.
    reason: str
    elements: list[Evidence]
    rule: Rule

    @property
    def label(self) -> str:
        return Condition(self.condition).label if self.condition else "No suggestion"


def current_surveys(structure_id: int) -> list[Survey]:
    """The last inspection and all surveys since, so that a spot visit hides nothing. Latest first."""
    photos = Photo.objects.filter(survey=OuterRef("pk"), archived_at=None)
    quantities = Quantities.objects.filter(Quantities.ANY, survey=OuterRef("pk"))
    surveys = list(
        Survey.objects.filter(Exists(photos) | Exists(quantities), structure=structure_id, archived_at=None)
    )
    since = inspected_on(surveys) or date.min
    return [survey for survey in surveys if survey.date >= since]


def inspected_on(surveys: list[Survey]) -> date | None:
    today = timezone.localdate()
    return max((each.date for each in surveys if each.is_inspection and each.date <= today), default=None)


def assess(structure_id: int, surveys: list[Survey], rules: Rules) -> Assessment:
    rule = rules["structure"]
    elements = gather(structure_id, surveys, rule)
    gaps = []
    if doubtful := [each for each in elements if each.gaps]:
        gaps.append(f"the evidence is incomplete for {_names(doubtful)}")
    if unread := RejectedFile.objects.filter(survey__in=surveys).count():
        gaps.append(f"{unread} file{pluralize(unread)} could not be read")
    if not any(each.element for each in elements):
        gaps.append("the structure has no elements, so what was left out is not known")
    if not inspected_on(surveys):
        gaps.append("no survey here counts as a past inspection")

    poor = [each for each in elements if _is_poor(each, rule)]
    if governing := poor or [each for each in elements if (each.state or 0) > 1]:
        worst = max(each.state or 0 for each in governing)
        governing = [each for each in governing if each.state == worst]
        reason = f"The worst is state {worst}, in {_names(governing)}."
        if all(each.best != worst for each in governing):
            reason += " The measurements straddle a limit, and count at the worse state."
        if worst == 3 and not poor:
            reason += f" It covers no more than the {rule['poor']:g}% that the rule allows."
        if gaps and not poor:
            reason += f" It could be worse: {'; '.join(gaps)}."
        return Assessment(Condition.POOR if poor else Condition.FAIR, reason, elements, rule)
    if not any(each.photos or each.entered for each in elements):
        return Assessment("", "There are no photos or quantities yet.", elements, rule)
    if gaps:
        return Assessment("", f"Nothing is rated worse than state 1, but {'; '.join(gaps)}.", elements, rule)
    return Assessment(Condition.GOOD, "Every element is in state 1.", elements, rule)


def _is_poor(evidence: Evidence, rule: Rule) -> bool:
    if evidence.state == 3 and evidence.entered and evidence.worst_entered == 3:
        return round(100 * evidence.entered.worst_share, 6) > rule["poor"]
    return (evidence.state or 0) >= 3


def _names(elements: list[Evidence]) -> str:
    names = [each.name if each.element else each.name.lower() for each in elements[:NAMED]]
    if len(elements) > NAMED:
        names.append(f"{len(elements) - NAMED} more")
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def explained(assessment: Assessment, units: str) -> list[dict[str, Any]]:
    """Each element's `evidence`, with a `finding` in its worst state and the `wording` of that state."""
    examples = [each.examples.get(each.worst_found) for each in assessment.elements]
    findings = Finding.objects.for_lists().in_bulk([pk for pk in examples if pk])
    return [
        {"evidence": evidence, "finding": finding, "wording": finding and state_of(finding, units)}
        for evidence, finding in zip(assessment.elements, map(findings.get, examples), strict=True)
    ]


def suggestion_context(structure: Structure) -> dict[str, Any]:
    """For `inspection/_suggestion.html`."""
    surveys = current_surveys(structure.pk)
    assessment = assess(structure.pk, surveys, rules_of(structure.portfolio_id))
    return {
        "assessment": assessment,
        "assessed_elements": explained(assessment, structure.portfolio.units),
        "assessed_surveys": surveys,
    }
