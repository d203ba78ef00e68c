"""Bringing a structure's defects, statuses and inherited scales up to date. It reads no pictures."""

import hashlib

from django.db.models import Count, F, Max, Sum

from inspection.models import Kinship, Matching, Ruling, Survey
from inspection.rating.photos import rate_photos
from inspection.rating.rules import rules_of_structure
from inspection.tracking import announcing, bridging, identity, inheriting, statuses
from inspection.tracking.facts import Facts, aligned_among, matched_photos, standing_in


def settle(structure_id: int) -> None:
    """Call inside `changing`."""
    if not is_behind(structure_id):
        return
    inheriting.pass_on_scales(structure_id)
    rate_photos(structure_id, rules_of_structure(structure_id))
    facts = Facts(structure_id)
    strands = identity.trace(facts)
    identity.name(list(dict.fromkeys(strands.values())), facts)
    identity.count_once(strands, facts)
    statuses.store(strands, facts)
    bridging.bridge(facts)
    announcing.announce(structure_id)
    Matching.objects.filter(structure=structure_id).update(settled=_digest(structure_id))


def is_behind(structure_id: int) -> bool:
    jobs = Matching.objects.filter(structure=structure_id)
    return jobs.exclude(settled=_digest(structure_id)).exists()


def _digest(structure_id: int) -> str:
    """Of sums that move with whatever matters here. Accepting a finding, the commonest edit, does not."""
    photos = matched_photos(structure_id)
    parts = [
        list(Survey.objects.filter(structure=structure_id).values_list("pk", "date", "stage")),
        photos.aggregate(Sum("pk"), Sum("calibration"), Count("pk"), parts=Sum(F("element") * F("pk"))),
        standing_in(photos).aggregate(Sum("pk"), Sum("area_px"), Sum("defect"), Sum("rated__state")),
        aligned_among(photos).aggregate(Sum("pk"), Sum("version")),
        Kinship.objects.filter(finding__photo__in=photos).aggregate(Max("pk")),
        Ruling.objects.filter(survey__structure=structure_id).aggregate(Max("pk")),
        rules_of_structure(structure_id).version,
    ]
    return hashlib.sha256(repr(parts).encode()).hexdigest()
