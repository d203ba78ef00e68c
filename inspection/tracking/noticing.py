"""Finding out which defects are due to be settled again, by digests of what they are worked out from."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import Q, QuerySet, Sum

from inspection.models import Change, Defect, Finding, Matching, Pair, Photo, Verdict
from inspection.rating.rules import rules_of_structure
from inspection.tracking.facts import matched_surveys


def has_new_setting(structure_id: int) -> bool:
    """Whether its surveys or its rules have changed, which bears on every defect."""
    return Matching.objects.filter(structure=structure_id).exclude(settled=_setting(structure_id)).exists()


def notice_setting(structure_id: int) -> None:
    """Call with the structure locked."""
    if has_new_setting(structure_id):
        Defect.objects.filter(structure=structure_id).update(is_due=True)
        Matching.objects.filter(structure=structure_id).update(settled=_setting(structure_id))


def notice(digests: dict[int, str]) -> None:
    """Call with the structure locked. The defects in these photos become due."""
    shown = Finding.objects.filter(photo__in=digests)
    # A finding that was given another defect leaves behind the changes of its last.
    left = Change.objects.filter(finding__in=shown.values("pk"))
    defects = Defect.objects.filter(Q(pk__in=shown.values("defect")) | Q(pk__in=left.values("defect")))
    defects.update(is_due=True)
    _store(digests)


@contextmanager
def working_on(photo_ids: set[int]) -> Iterator[set[int]]:
    """Wraps a settling, which adds the photos whose findings it renames to the set. That is no change."""
    changed, renamed = changed_among(Photo.objects.filter(pk__in=photo_ids)), set[int]()
    # Not yet noticed. If that were now undone, it would pass for nothing.
    Photo.objects.filter(pk__in=changed).update(settled="unknown")
    yield renamed
    _store(changed_among(Photo.objects.filter(pk__in=renamed - changed.keys())))


def _store(digests: dict[int, str]) -> None:
    for pk, digest in digests.items():
        Photo.objects.filter(pk=pk).update(settled=digest)


def changed_among(photos: QuerySet[Photo]) -> dict[int, str]:
    """Each with its digest now. Accepting a finding, the commonest edit, changes none."""
    ids, parts = photos.values("pk"), defaultdict[int, list[Any]](list)
    findings = Finding.objects.filter(photo__in=ids, archived_at=None).exclude(verdict=Verdict.REJECTED)
    sums = [Sum(name, default=0) for name in ("pk", "area_px", "defect_id", "rated__state")]
    by_photo: Any = findings.order_by().values_list("photo")
    for pk, *numbers in by_photo.annotate(**{f"sum_{index}": each for index, each in enumerate(sums)}):
        parts[pk] += map(int, numbers)
    for side in ("first", "second"):
        pairs: Any = Pair.objects.filter(**{f"{side}__in": ids}, stage=Pair.Stage.ALIGNED).order_by()
        for pk, *numbers in pairs.values_list(side).annotate(Sum("pk"), Sum("version")):
            parts[pk] += [side, *map(int, numbers)]
    changed = {}
    rows = photos.order_by().annotate(is_matched=Q(was_matched=True, archived_at=None))
    for pk, stored, is_matched, *own in rows.values_list(
        "pk", "settled", "is_matched", "calibration", "element"
    ):
        if stored != (digest := _digest([own, parts[pk]]) if is_matched else ""):
            changed[pk] = digest
    return changed


def _setting(structure_id: int) -> str:
    surveys = [(each.pk, each.date, each.is_signed) for each in matched_surveys(structure_id)]
    return _digest([surveys, rules_of_structure(structure_id).version])


def _digest(parts: list[Any]) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()
