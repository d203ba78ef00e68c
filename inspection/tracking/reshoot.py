"""The photos to take again on the next visit: those that last showed each defect that is still open."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import F

from inspection.models import Change, Defect, Finding, Photo, Survey, Totals, Verdict
from inspection.rating import totals

FEW = 1000  # Defects that are quicker asked for by id.


@dataclass(frozen=True)
class Shot:
    photo_id: int
    defect_ids: list[int]
    is_growing: bool
    was_missed: bool


def shots(structure_id: int) -> list[Shot]:
    """In the order of a walk: by element, span and face."""
    merged = Defect.objects.filter(structure=structure_id, merged_into__isnull=False)
    heirs: dict[int, Any] = dict(merged.order_by().values_list("pk", "merged_into"))
    days = dict(Survey.objects.live().filter(structure=structure_id).values_list("pk", "date"))
    last_seen, blocks = _last_seen(days, heirs)
    latest = _latest_changes(days, {*last_seen})
    photos = Photo.objects.alias(block=F("pk") / totals.BLOCK).filter(
        survey__in=days, block__in=blocks, archived_at=None
    )
    walk = dict(photos.order_by("element__name", "span", "face", "name", "pk").values_list("pk", "survey"))
    findings = Finding.objects.filter(photo__in=photos, archived_at=None, repeated__lt=1)
    by_photo: dict[int, dict[int, str]] = defaultdict(dict)
    for defect, photo in findings.exclude(verdict=Verdict.REJECTED).values_list("defect", "photo"):
        root, day = heirs.get(defect, defect), days.get(walk.get(photo, 0))
        status, waits, changed_on = latest.get(root, ("", False, day))
        if (
            day
            and day == last_seen.get(root)
            and not (status == "repaired" and not waits and changed_on >= day)
        ):
            by_photo[photo][defect] = status
    return [
        Shot(photo, [*found], not {"new", "grown"}.isdisjoint(found.values()), "not_seen" in found.values())
        for photo in walk
        if (found := by_photo.get(photo))
    ]


def _last_seen(days: dict[int, date], heirs: dict[int, int]) -> tuple[dict[int, date], set[int]]:
    """The day for each defect, and the blocks of photos that hold those sightings."""
    on_day = defaultdict(list)
    for survey, block, kinds in Totals.objects.filter(survey__in=days).values_list(
        "survey", "block", "kinds"
    ):
        on_day[days[survey]].append((block, {heirs.get(pk, pk) for row in kinds for pk in row["defects"]}))
    last_seen: dict[int, date] = {}
    blocks = set()
    for day in sorted(on_day, reverse=True):
        news = [(block, new) for block, roots in on_day[day] if (new := roots.difference(last_seen))]
        for block, new in news:
            blocks.add(block)
            last_seen |= dict.fromkeys(new, day)
    return last_seen, blocks


def _latest_changes(days: dict[int, date], wanted: set[int]) -> dict[int, Any]:
    """`days` has the latest survey first. Most defects have a change in that one."""
    latest = {}
    for survey, day in days.items():
        changes = Change.objects.filter(survey=survey).order_by()
        changes = changes.filter(defect__in=wanted) if len(wanted) < FEW else changes
        for defect, status, waits in changes.values_list("defect", "status", "needs_confirming"):
            if defect in wanted:
                wanted.remove(defect)
                latest[defect] = status, waits, day
    return latest
