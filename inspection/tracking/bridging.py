"""Pairing two photos directly, once the photo that was between them no longer carries their defect."""

from collections import defaultdict

from django.db.models import F

from inspection.models import Change, Pair
from inspection.tracking.facts import matched_photos

HOPS, MOST = 4, 3


def bridge(structure_id: int) -> bool:
    """It may have been archived or dated anew, or its finding rejected or unlinked. True if it paired any."""
    missed = Change.objects.filter(survey__structure=structure_id, is_kept=True, pair=None)
    wanted = set(missed.values_list("finding__photo", "survey"))
    if not wanted:
        return False
    survey_of = dict(matched_photos(structure_id).order_by().values_list("pk", "survey"))
    pairs = Pair.objects.filter(first__survey__structure=structure_id)
    across = pairs.exclude(first__survey=F("second__survey")).values_list("first", "second", "stage")
    known, neighbours = set(), defaultdict(set)
    for first, second, stage in across:
        known.add((first, second))
        if stage == Pair.Stage.ALIGNED:
            neighbours[first].add(second)
            neighbours[second].add(first)
    added = set()
    for photo, survey in wanted:
        reached, edge, found = {photo}, {photo}, list[int]()
        for _ in range(HOPS):
            edge = {other for each in edge for other in neighbours[each]} - reached
            reached |= edge
            if found := sorted(each for each in edge if survey_of.get(each) == survey):
                break
        added |= {(min(photo, other), max(photo, other)) for other in found[:MOST]}
    Pair.objects.bulk_create(
        (Pair(first_id=first, second_id=second) for first, second in added - known), ignore_conflicts=True
    )
    return bool(added - known)
