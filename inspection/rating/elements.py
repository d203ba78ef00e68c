"""Each element's suggested state on some surveys, from its findings, photos and entered quantities."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.template.defaultfilters import pluralize

from assets.models import Element
from inspection.models import Change, Doubt, FindingState, Observation, Quantities, Signature, Survey
from inspection.rating.kept import Kept, count_defects, is_mended, kept_in
from inspection.rating.standards import Rule
from inspection.rating.totals import count_states, totals_of
from inspection.rating.wording import label
from inspection.rebar.evidence import Loss


@dataclass
class Evidence:
    """On one element or, with none, from the photos that are assigned to none."""

    element: Element | None
    rule: Rule
    photos: Counter[str] = field(default_factory=Counter)  # By doubt, which is blank for a sound one.
    findings: Counter[int] = field(default_factory=Counter)  # By state, with 0 for none.
    examples: dict[int, int] = field(default_factory=dict)  # By state, the id of a finding.
    certain: int = 0  # The worst state that some finding has whatever its error.
    kept: list[Kept] = field(default_factory=list)  # Earlier defects that these surveys did not see.
    entered: Quantities | None = None
    notes: list[Observation] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)  # Of the bars that were cut from it.
    carried_from: date | None = None  # No survey since that day has looked at it.

    @property
    def name(self) -> str:
        return (
            self.element.name if self.element else "Photos with no element" if self.photos else "No element"
        )

    @property
    def worst_found(self) -> int:
        return max(self.findings, default=0)

    @property
    def worst_kept(self) -> int:
        return max((each.state or 0 for each in self.kept), default=0)

    @property
    def worst_entered(self) -> int:
        return self.entered.worst if self.entered else 0

    @property
    def worst_noted(self) -> int:
        """A critical note counts as poor at least."""
        return max((max(note.state or 0, 3 * note.is_critical) for note in self.notes), default=0)

    @property
    def worst_cut(self) -> int:
        return max((loss.state for loss in self.losses), default=0)

    @property
    def was_inspected(self) -> bool:
        return bool(
            self.photos or self.entered or self.worst_noted or self.findings or self.kept or self.worst_cut
        )

    @property
    def state(self) -> int | None:
        worst = max(self.worst_found, self.worst_kept, self.worst_entered, self.worst_noted, self.worst_cut)
        return worst if worst > 1 else None if self.gaps else 1

    @property
    def best(self) -> int | None:
        """Better than `state` where every finding in that state straddles a limit."""
        least = max([2 if self.gaps else 1, *(loss.best for loss in self.losses)])
        return self.state and min(
            self.state, max(least, self.certain, self.worst_kept, self.worst_entered, self.worst_noted)
        )

    @property
    def label(self) -> str:
        return label(self.best, self.state) if self.was_inspected else "Not inspected"

    @property
    def gaps(self) -> list[str]:
        """Why it could be worse than it looks. Entered quantities stand in for photos of poor quality."""
        unrated = self.findings[0]
        gaps = [f"{unrated} finding{pluralize(unrated)} with no state"] if unrated else []
        if stateless := count_defects([each for each in self.kept if each.is_whole and not each.state]):
            gaps.append(f"{stateless} earlier defect{pluralize(stateless)} with no state not found again")
        missed = sum(note.subject == Observation.Subject.NOT_REACHED for note in self.notes)
        stateless = sum(
            not (note.state or note.is_critical)
            for note in self.notes
            if note.subject != Observation.Subject.NOT_REACHED
        )
        gaps += [f"{missed} area{pluralize(missed)} not reached"] * bool(missed)
        gaps += [f"{stateless} note{pluralize(stateless)} with no state"] * bool(stateless)
        unfinished = sum(not loss.is_complete for loss in self.losses)
        gaps += [f"{unfinished} specimen{pluralize(unfinished)} not measured in full"] * bool(unfinished)
        if self.entered and self.element:
            if not self.entered.fits(self.element):
                gaps.append("quantities entered against another total")
            elif round(100 * self.entered.inspected_share, 6) < self.rule["inspected"]:
                gaps.append(f"only {percent(self.entered.inspected_share)} of it inspected")
        elif not self.photos:
            return [*gaps, "no photos and no quantities"]
        for doubt in [Doubt.UNANALYSED] if self.entered else list(Doubt):
            if count := self.photos[doubt]:
                gaps.append(f"{count} photo{pluralize(count)} {doubt.label}")
        return gaps

    @property
    def reason(self) -> str:
        day = self.carried_from
        sentences = [f"Last seen on {day.day} {day:%B %Y}"] if day else []
        if worst := self.worst_found:
            count = self.findings[worst]
            sentences.append(
                f"{count} finding{pluralize(count)} count{pluralize(count, 's,')} as state {worst}"
            )
        if (worst := self.worst_kept) > max(1, self.worst_found - 1):
            count = count_defects([each for each in self.kept if each.state == worst])
            sentences.append(
                f"{count} earlier defect{pluralize(count, ' was,s were')} not all seen again, and "
                f"{pluralize(count, 'keeps,keep')} state {worst}"
            )
        if self.worst_noted:
            sentences.append(f"A note from the site puts it in state {self.worst_noted}, by judgement")
        sentences += [loss.reason for loss in self.losses if loss.state]
        if self.entered:
            share = self.entered.worst_share
            sentences.append(f"Entered quantities put {percent(share)} in state {self.worst_entered}")
        elif self.state == 1:
            count = self.photos.total()
            sentences.append(
                f"Nothing worse than state 1 in {count} photo{pluralize(count)}, which may not show it all"
            )
        if gaps := ", ".join(self.gaps):
            sentences.append(f"It could be worse: {gaps}" if self.state else gaps[0].upper() + gaps[1:])
        return ". ".join(sentences) + "."


def percent(share: float) -> str:
    """Never rounded to none or to all."""
    if 0 < share < 0.001:
        return "under 0.1%"
    return "over 99.9%" if 0.999 < share < 1 else f"{round(100 * share, 1):g}%"


def _states(surveys: list[Survey], later: list[Survey] | None) -> Iterable[Any]:
    """The stored totals serve, unless a repair takes some findings out of them."""
    menders = [*surveys, *(later or ())]
    if menders[1:] and Change.objects.filter(Change.MENDED, survey__in=menders).exists():
        states = FindingState.objects.filter(photo__survey__in=surveys, photo__archived_at=None)
        return [row for _, *row in count_states(states.exclude(is_mended(menders)))]
    return totals_of(surveys, "states")


def gather(
    structure_id: int,
    surveys: list[Survey],
    rule: Rule,
    signed: Signature | None = None,
    later: list[Survey] | None = None,
) -> list[Evidence]:
    """For every element, and last for the photos that have none, if there are any.

    What a `later` survey has confirmed as repaired is left out.
    """
    elements = Element.objects.filter(structure=structure_id) if signed is None else signed.elements
    evidence: dict[int | None, Evidence] = {element.pk: Evidence(element, rule) for element in elements}
    loose = Evidence(None, rule)
    for element_id, doubt, count in totals_of(surveys, "doubts"):
        evidence.get(element_id, loose).photos[doubt] += count
    firsts: dict[tuple[int | None, int], list[tuple[bool, int]]] = defaultdict(list)
    for element_id, state, count, certain, sure, first in _states(surveys, later):
        each, state = evidence.get(element_id, loose), state or 0
        each.findings[state] += count
        each.certain = max(each.certain, certain or 0)
        firsts[element_id, state].append((not sure, sure or first))
    for (element_id, state), candidates in firsts.items():
        evidence.get(element_id, loose).examples[state] = min(candidates)[1]
    entered = Quantities.objects.filter(Quantities.ANY, survey__in=surveys, element__in=list(evidence))
    for row in sorted(entered, key=lambda row: (row.worst, row.worst_share)):
        evidence[row.element_id].entered = row  # Of several surveys' rows, the worst comes last.
    for note in Observation.objects.filter(survey__in=surveys, archived_at=None).select_related("photo"):
        evidence.get(note.element_id or (note.photo.element_id if note.photo else None), loose).notes.append(
            note
        )
    for kept in kept_in(surveys, later) if signed is None else (Kept(**fields) for fields in signed.kept):
        each = evidence.get(kept.element_id, loose)
        if each.photos or each is loose:  # An element that was not looked at is carried over whole.
            each.kept.append(kept)
    has_loose = loose.photos or loose.findings or loose.notes or loose.kept
    return [*evidence.values(), *([loose] if has_loose else [])]
