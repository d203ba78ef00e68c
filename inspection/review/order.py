"""The order of review: the worst state first and, within a state, the least certain."""

from typing import Any, TypeAlias

from django.db.models import QuerySet, Value
from django.db.models.functions import Coalesce

from inspection.models import Finding, Verdict

Place: TypeAlias = tuple[float, float, int]  # Minus the state, the confidence, and the photo's id.

UNRATED = 1.5  # A finding with no state may be in any, so it comes before those known to be good.


def in_order(findings: QuerySet[Finding]) -> QuerySet[Any]:
    rank = -Coalesce("rated__state", Value(UNRATED), output_field=Value(UNRATED).output_field)
    return findings.annotate(rank=rank, sureness=Coalesce("confidence", 1.0)).order_by(
        "rank", "sureness", "photo_id", "pk"
    )


def first_places(findings: QuerySet[Finding]) -> list[Place]:
    """Each photo with one of these to review, at the place of its first."""
    places: dict[int, Place] = {}
    for place in in_order(findings.filter(verdict=Verdict.UNREVIEWED)).values_list(
        "rank", "sureness", "photo"
    ):
        places.setdefault(place[2], place)
    return list(places.values())
