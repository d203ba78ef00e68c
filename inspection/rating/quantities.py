"""A survey's table of quantities by state, what its findings suggest for it, and the health index."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.template.defaultfilters import pluralize

from assets.models import Element
from assets.units import figure, unit_for
from inspection.models import Quantities, Signature, Survey
from inspection.rating.elements import Evidence, percent
from inspection.rating.kept import count_defects
from inspection.rating.rules import Rules, edited, rules_of
from inspection.rating.structures import Assessment, assess
from inspection.rating.totals import totals_of

HEALTH_SHARES = (1, 2 / 3, 1 / 3, 0)
METHOD = (
    "Suggested quantities are what the findings cover. Within a photo an overlap counts once, at its worst "
    "state. So does a defect in several photos, where they could be matched or a person paired them. A "
    "length is taken from side to side of the photo. Sound surface is never suggested, because a photo does "
    "not say how much of the element it shows."
)


@dataclass(frozen=True)
class Row:
    element: Element
    evidence: Evidence
    stored: Quantities | None  # Perhaps all zeros, which is the same as nothing entered.
    suggested: list[float] | None
    notes: list[str]

    @property
    def entered(self) -> Quantities | None:
        return self.stored if self.stored and self.stored.worst else None

    @property
    def version(self) -> int:
        return self.stored.version if self.stored else 0

    @property
    def states(self) -> list[float]:
        return self.entered.states if self.entered else [0.0] * 4

    @property
    def total(self) -> float | None:
        return self.entered.total if self.entered else self.element.quantity

    @property
    def unit(self) -> str:
        return self.entered.unit if self.entered else self.element.unit

    @property
    def not_inspected(self) -> float | None:
        return None if self.total is None else max(0, round(self.total - sum(self.states), 9))

    def in_words(self, units: str) -> dict[str, object]:
        def words(amount: float | None) -> str:
            return "\N{EN DASH}" if amount is None else figure(amount, self.unit, units)

        return {
            "name": self.element.name,
            "states": [words(amount if self.entered else None) for amount in self.states],
            "not_inspected": "All" if self.total is None else words(self.not_inspected),
            "total": words(self.total),
            "unit": unit_for(self.unit, units).symbol,
            "suggested": self.describe_suggested(units),
            "notes": " ".join(self.notes),
        }

    def describe_suggested(self, units: str) -> str:
        return describe(self.suggested, self.element.unit, units) if self.suggested else ""


@dataclass(frozen=True)
class Table:
    assessment: Assessment
    rows: list[Row]

    @property
    def health_index(self) -> float | None:
        """Elements have different units, so each is weighted by one over its total."""
        return health_index((1 / row.entered.total, row.states) for row in self.rows if row.entered)

    @property
    def inspected_share(self) -> float:
        return sum(row.entered.inspected_share for row in self.rows if row.entered) / max(1, len(self.rows))

    @property
    def health(self) -> str:
        if self.health_index is None:
            return "No health index: no quantities have been entered."
        return (
            f"Health index {self.health_index:.2f} out of 100. It covers the {percent(self.inspected_share)} "
            "of the structure that was inspected, with every element weighted equally."
        )


def health_index(weighted: Iterable[tuple[float, list[float]]]) -> float | None:
    """The bridge health index, from each element's weight per unit and its quantities in states 1 to 4."""
    sound = inspected = 0.0
    for weight, states in weighted:
        sound += weight * sum(share * amount for share, amount in zip(HEALTH_SHARES, states, strict=True))
        inspected += weight * sum(states)
    return round(100 * sound / inspected, 2) if inspected else None


def describe(states: list[float], unit: str, units: str) -> str:
    symbol = "" if unit == Element.Unit.EACH else f" {unit_for(unit, units).symbol}"
    parts = (
        f"{figure(amount, unit, units)}{symbol} in state {state}"
        for state, amount in enumerate(states, 1)
        if amount
    )
    return ", ".join(parts) or "nothing inspected"


def table_of(survey: Survey) -> Table:
    """A signed survey's is by the rules and the elements that were signed."""
    signature = Signature.in_force(survey)
    rules = Rules(edited(signature.rule_edits)) if signature else rules_of(survey.structure.portfolio_id)
    assessment = assess(survey.structure_id, [survey], rules, signature)
    stored = {row.element_id: row for row in survey.quantities.select_related("made_by")}
    extents, unmeasured = defaultdict[int | None, list[dict[str, list[float]]]](list), Counter[int]()
    for element_id, left_out, covered in totals_of([survey], "covered"):
        unmeasured[element_id] += left_out
        if covered:
            extents[element_id].append(covered)
    for each in assessment.elements:
        for kept in (kept for kept in each.kept if kept.state and kept.amounts):
            extents[kept.element_id].append(_in_state(kept.state or 0, kept.amounts))
    rows = [
        _row(element, each, stored.get(element.pk), extents[element.pk], unmeasured[element.pk])
        for each in assessment.elements
        if (element := each.element)
    ]
    return Table(assessment, rows)


def _in_state(state: int, amounts: dict[str, float]) -> dict[str, list[float]]:
    return {unit: [amount * (each == state) for each in range(1, 5)] for unit, amount in amounts.items()}


def _row(
    element: Element,
    evidence: Evidence,
    stored: Quantities | None,
    extents: list[dict[str, list[float]]],
    unmeasured: int,
) -> Row:
    notes, suggested = [], [0.0] * 4
    if element.unit == Element.Unit.EACH:
        unmeasured = evidence.findings[0]
        if evidence.worst_found > 1:
            suggested[evidence.worst_found - 1] = 1
            if element.quantity != 1:
                notes.append("That is at least one: the photos do not say how many they show.")
    elif extents:
        suggested = [
            max(0, round(sum(amounts), 9))
            for amounts in zip(*(each[element.unit] for each in extents), strict=True)
        ]
        if (photos := evidence.photos.total()) > 1:
            notes.append(
                f"That is from {photos} photos, and is too much if they overlap and were not matched."
            )
        if kept := count_defects([each for each in evidence.kept if each.amounts]):
            notes.append(f"That includes what was not seen again of {kept} earlier defect{pluralize(kept)}.")
    if element.quantity and sum(suggested) > element.quantity:
        notes.append("The findings add up to more than the element, so the better states were cut.")
        left = element.quantity
        for index in reversed(range(4)):
            suggested[index] = min(suggested[index], left)
            left -= suggested[index]
    if unmeasured:
        notes.append(f"{unmeasured} finding{pluralize(unmeasured)} with no state or no size not counted.")
    if not element.quantity:
        notes.append("The element has no total quantity.")
    if stored and stored.worst:
        if not stored.fits(element):
            notes.append("The element's total or unit has changed since this was entered.")
        if evidence.worst_found > stored.worst:
            notes.append(
                f"A finding is in state {evidence.worst_found}, which is worse than anything entered."
            )
    return Row(
        element, evidence, stored, [round(each, 6) for each in suggested] if any(suggested) else None, notes
    )
