"""What specimens say of their elements' condition.

Lost steel does not grow back, and no later photo of the surface can show it. So a specimen counts
from the day when it was taken until an engineer records a repair.
"""

from dataclasses import dataclass
from datetime import date

from django.db.models import Min, QuerySet

from inspection.models import Signature, Survey
from inspection.rebar.models import Specimen
from inspection.rebar.results import Result, results_of

PINNED = "rebar_losses"  # The key in a report's content.


@dataclass(frozen=True)
class Loss:
    """Plain values, so that a signed report can keep them."""

    specimen: int
    name: str
    element: int
    taken_on: str
    worst_percent: float | None
    error_percent: float | None
    best: int
    state: int  # 0 where it rates nothing.
    is_complete: bool

    @classmethod
    def of(cls, result: Result) -> "Loss":
        specimen = result.specimen
        return cls(
            specimen.pk,
            specimen.name,
            specimen.element_id,
            specimen.taken_on.isoformat(),
            result.bar.worst_loss_percent,
            result.bar.worst_loss_error_percent,
            *result.states,
            bool(result.cuts) and not result.unmeasured,
        )

    @property
    def day(self) -> date:
        return date.fromisoformat(self.taken_on)

    @property
    def reason(self) -> str:
        return (
            f"Specimen \u201c{self.name}\u201d, taken in {self.day:%B %Y}, has lost "
            f"{self.worst_percent:.1f} ± {self.error_percent:.1f}% of its section: state {self.state}"
        )


def specimens_of(structure_id: int) -> QuerySet[Specimen]:
    return Specimen.objects.filter(element__structure=structure_id, archived_at=None)


def reported_with(survey: Survey) -> QuerySet[Specimen]:
    """Those taken before the next survey, unless they had been repaired by this one."""
    later = Survey.objects.filter(structure=survey.structure_id, archived_at=None, date__gt=survey.date)
    until = later.aggregate(next=Min("date"))["next"] or date.max
    return specimens_of(survey.structure_id).filter(taken_on__lt=until).exclude(repaired_on__lte=survey.date)


def losses_now(structure_id: int) -> list[Loss]:
    return [Loss.of(each) for each in results_of(specimens_of(structure_id).filter(repaired_on=None))]


def losses_at(surveys: list[Survey], *, as_signed: bool) -> list[Loss]:
    """As the latest of these surveys reports them."""
    if not surveys:
        return []
    survey = max(surveys, key=lambda each: each.date)
    if not as_signed:
        return [Loss.of(each) for each in results_of(reported_with(survey))]
    pinned = Signature.objects.filter(survey=survey).values_list(f"report__content__{PINNED}", flat=True)
    return [Loss(**fields) for fields in pinned.last() or []]


def worst_of(losses: list[Loss]) -> Loss | None:
    """Of those that rate their element."""
    rating = (each for each in losses if each.state)
    return max(rating, key=lambda each: (each.state, each.worst_percent or 0), default=None)
