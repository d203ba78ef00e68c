"""Giving photos their scale. Millimetres follow at once, with no new analysis."""

from collections.abc import Mapping
from typing import Any

from django.db.models import OuterRef, Subquery

from inspection.models import Calibration, Finding, Photo
from inspection.models.findings import MILLIMETRES
from inspection.rating.photos import expire
from ml.scale import Scale


def calibrate(photo: Photo, scale: Scale | None, user: Any) -> None:
    """Call inside `changing`."""
    calibrate_each({photo: scale}, user)


def calibrate_each(scales: Mapping[Photo, Scale | None], user: Any, *, provisional: bool = False) -> None:
    """Call inside `changing`."""
    for photo in scales:
        photo.calibration = None
    made = Calibration.objects.bulk_create(
        Calibration(photo=photo, created_by=user, is_provisional=provisional, **scale.as_json())
        for photo, scale in scales.items()
        if scale
    )
    for calibration in made:
        calibration.photo.calibration = calibration
    by_id = {photo.pk: scale for photo, scale in scales.items()}
    latest = Calibration.objects.filter(photo=OuterRef("pk")).order_by("-pk").values("pk")[:1]
    Photo.objects.filter(pk__in=[each.photo_id for each in made]).update(calibration=Subquery(latest))
    Photo.objects.filter(pk__in=[pk for pk, scale in by_id.items() if not scale]).update(calibration=None)
    for pk in Finding.objects.filter(photo__in=by_id).order_by().values_list("photo", flat=True).distinct():
        for finding in Finding.objects.filter(photo=pk):  # A photo at a time, since geometry is large.
            finding.rescale(by_id[pk])
            finding.save(update_fields=MILLIMETRES)
    expire(photo__in=list(by_id))


def takes_found_scale(photo: Photo) -> bool:
    """Whether a scale that the analysis finds in the photo is better than what it has."""
    if photo.calibration:
        return photo.calibration.is_provisional
    return not photo.calibrations.exists()  # A scale that was removed stays removed.
