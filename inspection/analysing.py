"""A photo's way through the worker, into findings and defects."""

from collections import Counter
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.db.models import Max

from inspection import jobs
from inspection.calibrating import calibrate
from inspection.models import Analysis, Defect, Finding, Photo
from inspection.pictures import read_original, store_copy
from inspection.rating.photos import expire
from inspection.summary import changing

if TYPE_CHECKING:
    from ml.analysis import Analyser, Result


@cache
def load_analyser() -> "Analyser":
    from ml.analysis import Analyser  # The web server never needs the networks.

    return Analyser(settings.ANALYSIS_DEVICE)


def queue_analysis(photo: Photo) -> None:
    """Call inside `changing`, for a photo that has no findings yet."""
    photo.analysis = Analysis.objects.create(photo=photo)
    photo.save(update_fields=["analysis"])
    jobs.nudge(photo.analysis)


def analyse(analysis: Analysis) -> None:
    decoded = read_original(analysis.photo)
    result = load_analyser().analyse(decoded)  # Slow, so outside any transaction.
    store_copy(analysis.photo.sha256, decoded, "preview")
    with changing(analysis.survey.structure_id):
        if jobs.finish(
            analysis,
            model=result.model,
            looked_for=[kind.slug for kind in result.looked_for],
            usable=result.quality.usable,
            quality_fields=vars(result.quality),
            found_scale=result.scale and result.scale.as_json(),
        ):
            _record(analysis, result)


def _record(analysis: Analysis, result: "Result") -> None:
    photo = Photo.objects.get(pk=analysis.photo_id)  # Afresh: someone may have set a scale meanwhile.
    if result.scale and not photo.calibration:
        calibrate(photo, result.scale, user=None)
    structure_id = analysis.survey.structure_id
    existing = Defect.objects.filter(structure=structure_id).order_by().values_list("kind")
    numbers = Counter(dict(existing.annotate(Max("number"))))
    defects = []
    for found in result.findings:
        numbers[found.kind.slug] += 1
        defects.append(
            Defect(structure_id=structure_id, kind=found.kind.slug, number=numbers[found.kind.slug])
        )
    Finding.objects.bulk_create(
        Finding(photo=photo, analysis=analysis, defect=defect, **found.as_json(photo.scale))
        for found, defect in zip(result.findings, Defect.objects.bulk_create(defects), strict=True)
    )
    expire(photo=photo)
