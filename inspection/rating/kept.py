"""What a survey did not see of earlier defects. It keeps its state and quantity until it is repaired."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q

from inspection.models import Change, Quantities, Survey


@dataclass(frozen=True)
class Kept:
    """An earlier finding, or the part of it that no later photo has framed."""

    finding_id: int
    photo_id: int
    survey_id: int
    element_id: int | None
    defect_id: int
    kind: str
    state: int | None
    is_whole: bool  # No finding of its defect has taken its place.
    amounts: dict[str, float]  # In m2 and in m, if it has a state and a size.


def kept_in(surveys: list[Survey], later: list[Survey] | None = None) -> list[Kept]:
    """From before these surveys, unless one of them or of the `later` ones has confirmed its repair.

    Quantities that a person entered for an element speak for all of it.
    """
    changes = Change.objects.filter(survey__in=surveys).order_by("survey__date", "survey")
    rows = changes.exclude(_mended(later, "", "survey__date")) if later else changes
    if len(surveys) == 1:  # Of several, a later one's empty list counts.
        rows = rows.exclude(kept=[])
    latest = dict(rows.values_list("defect", "kept"))
    if not any(latest.values()):
        return []
    own = {survey.pk for survey in surveys}
    entered = {*Quantities.objects.filter(Quantities.ANY, survey__in=own).values_list("element", flat=True)}
    kept = {fields["finding_id"]: Kept(**fields) for each in latest.values() for fields in each}
    return [each for each in kept.values() if each.survey_id not in own and each.element_id not in entered]


def count_defects(kept: list[Kept]) -> int:
    return len({each.defect_id for each in kept})


def is_mended(surveys: list[Survey]) -> Exists:
    """Of a finding's state: whether one of these surveys has since confirmed its defect as repaired."""
    return _mended(surveys, "finding__", "photo__survey__date")


def _mended(surveys: list[Survey], path: str, seen_on: str) -> Exists:
    is_its = Q(defect=OuterRef(f"{path}defect")) | Q(defect=OuterRef(f"{path}defect__merged_into"))
    mended = Change.objects.filter(Change.MENDED, is_its, survey__in=surveys)
    return Exists(mended.filter(survey__date__gte=OuterRef(seen_on)))
