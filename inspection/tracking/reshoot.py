"""The photos to take again on the next visit: those that last showed each defect that is still open."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Max
from django.db.models.functions import Coalesce

from inspection.models import Change, Finding, Photo


@dataclass(frozen=True)
class Shot:
    photo: Photo
    finding_ids: list[int]
    is_growing: bool
    was_missed: bool


def shots(structure_id: int) -> list[Shot]:
    """In the order of a walk: by element, span and face."""
    standing = Finding.objects.standing().filter(photo__survey__structure=structure_id)
    rows: Any = standing.annotate(root=Coalesce("defect__merged_into", "defect_id"))
    last_seen = dict(rows.order_by().values_list("root").annotate(Max("photo__survey__date")))
    changes = Change.objects.live().filter(survey__structure=structure_id).order_by("survey__date", "survey")
    latest = {
        pk: rest for pk, *rest in changes.values_list("defect", "status", "needs_confirming", "survey__date")
    }
    by_photo = defaultdict(list)
    for pk, root, photo, day, repeated in rows.values_list(
        "pk", "root", "photo", "photo__survey__date", "repeated"
    ):
        status, waits, changed_on = latest.get(root, ("", False, day))
        is_mended = status == "repaired" and not waits and changed_on >= day
        if day == last_seen[root] and repeated < 1 and not is_mended:
            by_photo[photo].append((pk, status))
    photos = Photo.objects.filter(survey__structure=structure_id).select_related(
        "survey", "element", "calibration"
    )
    return [
        Shot(
            photo,
            [pk for pk, _ in found],
            is_growing=any(status in ("new", "grown") for _, status in found),
            was_missed=any(status == "not_seen" for _, status in found),
        )
        for photo in photos.order_by("element__name", "span", "face", "name", "pk")
        if (found := by_photo.get(photo.pk))
    ]
