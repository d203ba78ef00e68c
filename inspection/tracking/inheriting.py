"""Giving a photo with no scale that of a photo that it is aligned with."""

from collections import defaultdict

from django.db.models import Q

from inspection.calibrating import calibrate_each
from inspection.history import log
from inspection.models import Calibration, Pair, Photo, Survey
from inspection.tracking.examining import alignment_from
from inspection.tracking.facts import holding, matched_photos
from inspection.tracking.surroundings import aligned_pairs
from ml.tracking.inheriting import SOURCE, inherit


def pass_on_scales(structure_id: int) -> set[int]:
    """An inherited scale follows its source: it goes when that changes, or the two photos are parted.

    Returns the photos whose scales it changed.
    """
    everything = matched_photos(structure_id)
    if not everything.exclude(calibration=None).exists():
        return set()
    rows = everything.exclude(survey__stage=Survey.Stage.SIGNED).filter(
        Q(calibration=None) | Q(calibration__inherited_from__isnull=False)
    )
    partners: dict[int, dict[int, int]] = defaultdict(dict)
    for pk, first, second in holding(aligned_pairs(rows.values("pk"))).values_list("pk", "first", "second"):
        partners[first][second] = partners[second][first] = pk
    heir_ids = list(rows.values_list("pk", flat=True))
    photos = Photo.objects.select_related("calibration__inherited_from", "survey").in_bulk(
        {*heir_ids, *partners}
    )
    heirs = [photos[pk] for pk in heir_ids]
    before = {photo.pk: photo.calibration_id for photo in heirs}

    def is_orphan(photo: Photo) -> bool:
        source = photo.calibration and photo.calibration.inherited_from
        return bool(source) and (
            source.photo_id not in partners[photo.pk] or photos[source.photo_id].calibration_id != source.pk  # type: ignore[union-attr]
        )

    while orphans := list(filter(is_orphan, heirs)):
        Calibration.objects.filter(pk__in=[each.calibration_id or 0 for each in orphans]).update(
            inherited_from=None
        )
        for photo in orphans:
            log(
                photo.survey,
                None,
                f"Removed the inherited scale of {photo}, as its source has changed.",
                photo,
            )
        calibrate_each(dict.fromkeys(orphans), None)

    # Any other scale that a photo once had was removed by a person, and stays removed.
    once_scaled = Calibration.objects.filter(photo__in=rows).exclude(source=SOURCE, inherited_from=None)
    barred = set(once_scaled.values_list("photo", flat=True))
    sources = {pk for pk, photo in photos.items() if photo.calibration}
    while sources:
        best = {}
        for photo in (each for each in heirs if each.pk not in barred and not each.is_overview):
            offers = []
            for source in (photos[pk] for pk in sorted(sources & partners[photo.pk].keys())):
                pair = Pair.objects.only("alignment", "first").get(pk=partners[photo.pk][source.pk])
                assert source.scale is not None
                if scale := inherit(source.scale, alignment_from(pair, photo), (photo.width, photo.height)):
                    offers.append((scale, source))
            if offers:
                best[photo] = min(offers, key=lambda offer: offer[0].relative_error)
        if best:
            calibrate_each({photo: scale for photo, (scale, _) in best.items()}, None, provisional=True)
        for photo, (_, source) in best.items():
            Calibration.objects.filter(pk=photo.calibration_id or 0).update(inherited_from=source.calibration)
            log(photo.survey, None, f"Gave {photo} the scale of {source}: {photo.calibration}.", photo)
        sources = {photo.pk for photo in best}
        barred |= sources
    return {photo.pk for photo in heirs if photo.calibration_id != before[photo.pk]}
