"""Defects that a survey did not see. Each keeps its state and quantity until a person says it is repaired."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, OuterRef

from inspection.models import Change, Quantities, Survey


@dataclass(frozen=True)
class Kept:
    finding_id: int
    kind: str
    element_id: int | None
    state: int | None
    amounts: dict[str, float]


def kept_in(surveys: list[Survey]) -> list[Kept]:
    """From before these surveys. Quantities that a person entered for an element speak for all of it."""
    entered = Quantities.objects.filter(Quantities.ANY, survey__in=surveys)
    changes = Change.objects.filter(survey__in=surveys)
    rows: Any = (
        changes.filter(is_kept=True)
        .exclude(Exists(changes.filter(defect=OuterRef("defect"), is_kept=False)))
        .exclude(finding__photo__survey__in=surveys)
        .exclude(Exists(entered.filter(element=OuterRef("finding__photo__element"))))
        .values(
            "finding_id",
            kind=F("defect__kind"),
            element_id=F("finding__photo__element"),
            state=F("finding__rated__state"),
            amounts=F("kept_amounts"),
        )
    )
    return list({row["finding_id"]: Kept(**row) for row in rows}.values())


def is_mended(surveys: list[Survey]) -> Exists:
    """Of a finding's state: whether one of these surveys has since confirmed its defect as repaired."""
    mended = Change.objects.filter(Change.MENDED, survey__in=surveys, defect=OuterRef("finding__defect"))
    return Exists(mended.filter(survey__date__gte=OuterRef("photo__survey__date")))
