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


def waiting_photos(survey_id: int) -> list[Place]:
    """Each photo with a finding to review, at the place of its first."""
    unreviewed = Finding.objects.live().filter(photo__survey=survey_id, verdict=Verdict.UNREVIEWED)
    places: dict[int, Place] = {}
    for place in in_order(unreviewed).values_list("rank", "sureness", "photo"):
        places.setdefault(place[2], place)
    return list(places.values())


def address(place: Place) -> str:
    """It carries its place, so that skipping a photo leads on and not back to it."""
    return f"/photos/{place[2]}/?queue={place[0]:g},{place[1]:g}"


def after(places: list[Place], photo_id: int, typed: str) -> Place | None:
    """The next one; at the end, the first that was skipped."""
    others = [place for place in places if place[2] != photo_id]
    try:
        here = (*map(float, typed.split(",")), photo_id)
    except ValueError:
        here = ()
    return next((place for place in others if place > here), others[0] if others else None)
