"""A structure's suggested condition, and the reasons for it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from django.db.models import Exists, Max, OuterRef, QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from assets.models import Condition, Structure
from inspection.models import Finding, Observation, Photo, Quantities, RejectedFile, Signature, Survey, Video
from inspection.rating.elements import Evidence, gather
from inspection.rating.rules import Rules, rules_of
from inspection.rating.standards import Rule
from inspection.rating.wording import state_of
from inspection.rebar.evidence import Loss, losses_at, losses_now

NAMED = 3  # Elements that a sentence lists before it counts the rest.


@dataclass(frozen=True)
class Assessment:
    condition: str  # Blank where the evidence supports none.
    reason: str
    elements: list[Evidence]
    rule: Rule

    @property
    def worst_state(self) -> int:
        return max((each.state or 0 for each in self.elements), default=0)

    @property
    def label(self) -> str:
        return Condition(self.condition).label if self.condition else "No suggestion"


def current_surveys(structure_id: int) -> list[Survey]:
    """The last inspection and all surveys since, so that a spot visit hides nothing. Latest first."""
    photos = Photo.objects.filter(survey=OuterRef("pk"), archived_at=None)
    quantities = Quantities.objects.filter(Quantities.ANY, survey=OuterRef("pk"))
    notes = Observation.objects.filter(survey=OuterRef("pk"), archived_at=None)
    surveys = Survey.objects.filter(structure=structure_id, archived_at=None)
    since = inspected_on(surveys) or date.min
    return list(surveys.filter(Exists(photos) | Exists(quantities) | Exists(notes), date__gte=since))


def inspected_on(surveys: Iterable[Survey]) -> date | None:
    """A survey that saw nothing, because its photos are waiting or unusable, is no inspection."""
    photos = _telling_photos().filter(survey=OuterRef("pk"))
    saw = Exists(photos) | Exists(Quantities.objects.filter(Quantities.ANY, survey=OuterRef("pk")))
    ids = [each.pk for each in surveys if each.is_inspection and each.date <= timezone.localdate()]
    return Survey.objects.filter(saw, pk__in=ids).aggregate(last=Max("date"))["last"]


def _telling_photos() -> QuerySet[Photo]:
    return Photo.objects.filter(archived_at=None, is_overview=False, analyses__usable=True)


def _with_earlier(
    structure_id: int, surveys: list[Survey], elements: list[Evidence], rule: Rule
) -> list[Evidence]:
    """An element that was found damaged stays so until a later survey looks at it again."""
    since = min((survey.date for survey in surveys), default=date.min)
    earlier = list(Survey.objects.filter(structure=structure_id, archived_at=None, date__lt=since))
    if not earlier:
        return elements
    last_seen: dict[int | None, date] = {}
    looks: list[QuerySet[Any]] = [
        _telling_photos(),
        Quantities.objects.filter(Quantities.ANY),
        Observation.objects.filter(archived_at=None, state__isnull=False),
    ]
    for rows in looks:
        for element, day in (
            rows.filter(survey__in=[*earlier, *surveys])
            .order_by()
            .values_list("element")
            .annotate(Max("survey__date"))
        ):
            last_seen[element] = max(day, last_seen.get(element, day))
    last_seen.pop(None, None)  # A later inspection has replaced photos that were of no element in particular.
    by_id = {each.element and each.element.pk: each for each in elements}
    for day in {day for day in last_seen.values() if day < since}:
        for then in gather(
            structure_id,
            [survey for survey in earlier if survey.date == day],
            rule,
            later=[*earlier, *surveys],
        ):
            if (
                then.element
                and last_seen.get(pk := then.element.pk) == day
                and (then.state or 0) > max(1, by_id[pk].state or 0)
            ):
                by_id[pk] = replace(then, carried_from=day)
    return list(by_id.values())


def assess(
    structure_id: int,
    surveys: list[Survey],
    rules: Rules,
    signed: Signature | None = None,
    *,
    carry: bool = False,
    losses: list[Loss] | None = None,
) -> Assessment:
    """With `carry`, as the structure now stands; otherwise, by these surveys alone.

    With `signed`, the elements and the earlier defects are those that were signed.
    `losses` saves looking those up again.
    """
    rule = rules["structure"]
    elements = gather(structure_id, surveys, rule, signed)
    if carry:
        elements = _with_earlier(structure_id, surveys, elements, rule)
    if losses is None:
        losses = losses_now(structure_id) if carry else losses_at(surveys, as_signed=signed is not None)
    for each in elements:
        each.losses = [loss for loss in losses if each.element and loss.element == each.element.pk]
    gaps = []
    if doubtful := [each for each in elements if each.gaps]:
        gaps.append(f"the evidence is incomplete for {_names(doubtful)}")
    if unread := RejectedFile.objects.filter(survey__in=surveys).count():
        gaps.append(f"{unread} file{pluralize(unread)} could not be read")
    if unread := Video.objects.unread().filter(survey__in=surveys).count():
        gaps.append(f"{unread} video{pluralize(unread, ' has,s have')} not been read in full")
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
    if not any(each.was_inspected for each in elements):
        return Assessment("", "There are no photos or quantities yet.", elements, rule)
    if gaps:
        return Assessment("", f"Nothing is rated worse than state 1, but {'; '.join(gaps)}.", elements, rule)
    return Assessment(Condition.GOOD, "Every element is in state 1.", elements, rule)


def _is_poor(evidence: Evidence, rule: Rule) -> bool:
    otherwise = max(evidence.worst_noted, evidence.worst_cut)
    if evidence.state == 3 and otherwise < 3 and evidence.entered and evidence.worst_entered == 3:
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
    assessment = assess(structure.pk, surveys, rules_of(structure.portfolio_id), carry=True)
    return {
        "assessment": assessment,
        "assessed_elements": explained(assessment, structure.portfolio.units),
        "assessed_surveys": surveys,
    }
