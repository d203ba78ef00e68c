"""What people do to ratings. Pages and the API both call these."""

from datetime import date
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F

from assets.access import Role
from assets.models import Element, Portfolio
from assets.units import figure, unit_for
from inspection.history import Conflict, editing, log
from inspection.models import Finding, Override, Quantities, RuleSet, Survey, Verdict
from inspection.rating.photos import expire
from inspection.rating.quantities import describe
from inspection.rating.rules import Edits, problems, rules_of
from inspection.summary import refresh
from ml.errors import InputError

ROUNDING = 0.02  # In the unit typed: four figures, each shown to two decimals.


def override(finding: Finding, state: int | None, reason: str, user: Any) -> None:
    """With no state, withdraws the override in force."""
    with editing(finding.photo.survey):
        finding.refresh_from_db(fields=["verdict"])
        last = finding.overrides.last()
        if state is None and not (last and last.state):
            raise InputError("This finding has no override to withdraw.")
        if state and finding.verdict == Verdict.REJECTED:
            raise InputError("A rejected finding has no state. Withdraw the rejection first.")
        if state and not reason.strip():
            raise InputError("Give the reason for this state.")
        Override.objects.create(finding=finding, state=state, reason=reason.strip(), made_by=user)
        Finding.objects.filter(pk=finding.pk).update(version=F("version") + 1)
        done = (
            f"Set {finding.defect} to state {state}: {reason.strip()}"
            if state
            else f"Withdrew the override of {finding.defect}"
        )
        log(finding.photo.survey, user, done, finding.photo)
        expire(photo=finding.photo_id)


def save_rules(portfolio: Portfolio, edits: Edits, version: int, user: Any) -> None:
    """No edits puts the shipped rules back."""
    if wrong := problems(edits):
        raise InputError(" ".join(wrong.values()))
    with transaction.atomic():
        Portfolio.next_revision(portfolio.pk)  # For its lock.
        current = rules_of(portfolio.pk)
        if edits == (current.stored.edits if current.stored else {}):
            return
        if current.stored and current.version != version:
            raise Conflict(
                f"{current.stored.made_by} changed these rules while you had them open.", current.version
            )
        RuleSet.objects.create(portfolio=portfolio, edits=edits, made_by=user)
        expire(photo__survey__structure__portfolio=portfolio)
        surveys = Survey.objects.filter(structure__portfolio=portfolio)
        surveys.update(refresh_on=date.min)
    # One structure at a time, so that uploads go on meanwhile. If this is cut short, the sweep finishes it.
    for structure_id in sorted(set(surveys.values_list("structure", flat=True))):
        refresh(structure_id)


def save_quantities(
    survey: Survey, element: Element, states: list[float], version: int, user: Any, units: str = ""
) -> None:
    """`states` are metric, and `units` is for the messages. What they leave of the total is not inspected."""
    with editing(survey):
        element.refresh_from_db()
        if element.structure_id != survey.structure_id:
            raise InputError("This element is part of another structure.")
        row = Quantities.objects.filter(survey=survey, element=element).first()
        if row and row.version != version:
            theirs = describe(row.states, row.unit, units)
            raise Conflict(
                f"{row.made_by or 'Someone'} has meanwhile saved this row, as: {theirs}.", row.version
            )
        kept_4 = (
            (states[3], element.unit) == (row.state_4, row.unit) if row and row.state_4 else not states[3]
        )
        if not (kept_4 or (user and survey.allows(user, Role.ENGINEER))):
            raise PermissionDenied("Only an engineer can change the quantity in state 4.")
        fields = {
            f"state_{state}": amount for state, amount in enumerate(_checked(states, element, units), 1)
        }
        fields |= {"total": element.quantity, "unit": element.unit, "made_by": user}
        fields["version"] = row.version + 1 if row else 1
        row, _ = Quantities.objects.update_or_create(survey=survey, element=element, defaults=fields)
        log(survey, user, f"Entered the quantities of {element}: {describe(row.states, row.unit, units)}")


def _checked(states: list[float], element: Element, units: str) -> list[Any]:
    total, unit = element.quantity, unit_for(element.unit, units)
    if not total:
        raise InputError("Give the element a total quantity first.")
    if min(states) < 0:
        raise InputError("A quantity cannot be negative.")
    if element.unit == Element.Unit.EACH and any(amount % 1 for amount in states):
        raise InputError("This element is counted, so its quantities must be whole numbers.")
    excess, slack = sum(states) - total, min(ROUNDING * unit.size, total / 200)
    if excess > slack:
        added, whole = (figure(amount, element.unit, units) for amount in (sum(states), total))
        raise InputError(f"These add up to {added}, but the element's total is {whole} {unit.symbol}.")
    # A difference that is only rounding goes to the largest quantity, though never to an engineer's state 4.
    largest = states.index(max(states[:3]))
    if abs(excess) <= slack and states[largest] > abs(excess):
        return [
            round(amount - excess, 9) if index == largest else amount for index, amount in enumerate(states)
        ]
    return states
