"""A photo's way through the worker, into findings and defects."""

from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet

from inspection import jobs, tiles
from inspection.calibrating import calibrate, takes_found_scale
from inspection.history import editing, log
from inspection.learning.loading import chosen_folders
from inspection.learning.loading import load_analyser as load_analyser
from inspection.learning.models import PHOTO_TASKS
from inspection.models import Analysis, Finding, Photo, State, Survey
from inspection.pictures import read_original, store_copy
from inspection.rating.photos import expire
from inspection.reports import close_ups
from inspection.review.reanalysis import merge_in
from inspection.summary import changing
from ml.arrays import Rgb

if TYPE_CHECKING:
    from ml.analysis import Result


def queue_analysis(photo: Photo) -> None:
    """Call inside `changing`."""
    photo.analysis = Analysis.objects.create(photo=photo)
    photo.save(update_fields=["analysis"])
    jobs.nudge(photo.analysis)


def analyse_again(survey: Survey, user: Any, among: QuerySet[Photo] | None = None) -> int:
    """Queues every photo that is not waiting already, and says how many."""
    with editing(survey):
        photos = (
            (Photo.objects.live() if among is None else among)
            .filter(survey=survey)
            .exclude(analysis__state__in=[State.QUEUED, State.RUNNING])
        )
        queued = list(photos)
        for photo in queued:
            queue_analysis(photo)
        expire(photo__survey=survey)
        if queued:
            log(survey, user, "Asked for a new analysis")
    return len(queued)


def analyse(analysis: Analysis) -> None:
    decoded = read_original(analysis.photo)
    analyser = load_analyser(*chosen_folders(analysis.survey.structure.portfolio_id, PHOTO_TASKS))
    result = analyser.analyse(decoded)  # Slow, so outside any transaction.
    store_copy(analysis.photo.sha256, decoded, "preview")
    is_zoomed = result.findings and tiles.levels(analysis.photo)  # Review zooms to every finding.
    if is_zoomed or decoded.width * decoded.height > tiles.AHEAD_FROM_PX:
        tiles.store(analysis.photo, decoded.pixels)
    with changing(analysis.survey.structure_id):
        if jobs.finish(
            analysis,
            model=result.model,
            looked_for=[kind.slug for kind in result.looked_for],
            usable=result.quality.usable,
            quality_fields=vars(result.quality),
            found_scale=result.scale and result.scale.as_json(),
        ):
            _record(analysis, result, decoded.pixels)
    close_ups.prepare(analysis.photo, decoded.pixels)


def _record(analysis: Analysis, result: "Result", pixels: Rgb) -> None:
    photo = Photo.objects.get(pk=analysis.photo_id)  # Afresh: someone may have set a scale meanwhile.
    if result.scale and takes_found_scale(photo):
        calibrate(photo, result.scale, user=None)
    Finding.objects.bulk_create(merge_in(photo, result.findings, pixels))
    expire(photo=photo)
