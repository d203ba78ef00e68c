"""A reviewer's way through a survey, photo by photo."""

from inspection.rating.totals import totals_of
from inspection.review.order import Place


def waiting_photos(survey_id: int) -> list[Place]:
    """Each photo with a finding to review, at the place of its first."""
    return sorted(map(tuple, totals_of([survey_id], "queue")))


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
