"""Bringing a structure's defects, statuses and inherited scales up to date. It reads no pictures.

Only the defects that are due are worked out again, each with its `Surroundings`.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from inspection.models import Defect, Photo
from inspection.rating.photos import rate_photos
from inspection.rating.totals import add_up
from inspection.tracking import announcing, bridging, identity, inheriting, noticing, statuses
from inspection.tracking.facts import Facts, matched_surveys
from inspection.tracking.surroundings import Surroundings

PHOTOS_AT_ONCE, FINDINGS_AT_ONCE = 200, 1000


def settle(structure_id: int) -> None:
    """All that is due. Call inside `changing`."""
    while list(steps(structure_id, nullcontext)):
        pass
    bridging.bridge(structure_id)


def settle_around(structure_id: int, defect_ids: Iterable[int]) -> None:
    """After a person's decision on these, at a cost that does not grow with the structure.

    Call inside `changing`.
    """
    announcing.announce(structure_id, _settle(structure_id, defect_ids))


def steps(structure_id: int, locking: Callable[[], AbstractContextManager[Any]]) -> Iterator[None]:
    """All that is due, in short steps. Each is done inside `locking`, and leaves the rest on record."""
    photos = Photo.objects.filter(survey__structure=structure_id)
    due = Defect.objects.filter(structure=structure_id, is_due=True).values_list("pk", flat=True)
    changed = noticing.changed_among(photos)
    if not (changed or noticing.has_new_setting(structure_id) or due.exists()):
        return
    with locking():
        rescaled = inheriting.pass_on_scales(structure_id)
        rate_photos(structure_id)
        changed |= noticing.changed_among(Photo.objects.filter(pk__in=rescaled))
        noticing.notice_setting(structure_id)
    digests = sorted(changed.items())
    for start in range(0, len(digests), PHOTOS_AT_ONCE):
        with locking():
            noticing.notice(dict(digests[start : start + PHOTOS_AT_ONCE]))
    at_once = max(10, FINDINGS_AT_ONCE // max(1, len(matched_surveys(structure_id))))
    while True:
        with locking():
            _settle(structure_id, due[:at_once])
            if not due.exists():
                announcing.announce(structure_id)
                break
        yield
    yield


def _settle(structure_id: int, defect_ids: Iterable[int]) -> set[int]:
    """Returns all the defects that it worked out."""
    rate_photos(structure_id)
    around = Surroundings(defect_ids)
    with noticing.working_on(around.photos) as renamed:
        facts = Facts(structure_id, around)
        strands = identity.trace(facts)
        renamed |= identity.name(list(dict.fromkeys(strands.values())), facts)
        recounted = identity.count_once(strands, facts)
        statuses.store(strands, facts)
    add_up(Photo.objects.filter(pk__in=renamed | recounted))
    Defect.objects.filter(pk__in=around.defects, is_due=True).update(is_due=False)
    return around.defects | {strand.defect_id for strand in strands.values()}
