"""Giving a photo its scale. Millimetres follow at once, with no new analysis."""

from typing import Any

from inspection.models import Calibration, Finding, Photo
from inspection.models.findings import MILLIMETRES
from inspection.rating.photos import expire
from ml.scale import Scale


def calibrate(photo: Photo, scale: Scale | None, user: Any) -> None:
    """Call inside `changing`."""
    photo.calibration = (
        Calibration.objects.create(photo=photo, created_by=user, **scale.as_json()) if scale else None
    )
    photo.save(update_fields=["calibration"])
    findings = list(Finding.objects.filter(photo=photo))
    for finding in findings:
        finding.rescale(scale)
    Finding.objects.bulk_update(findings, MILLIMETRES, batch_size=200)
    expire(photo=photo)
