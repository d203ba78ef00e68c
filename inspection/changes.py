"""What people do to a survey's contents. Pages and the API both call these."""

from typing import Any

from django.utils import timezone

from assets.models import Element
from inspection.analysing import queue_analysis
from inspection.calibrating import calibrate
from inspection.models import Decision, Finding, Photo, RejectedFile, State, Survey
from inspection.rating.photos import expire
from inspection.summary import changing
from ml.errors import InputError
from ml.scale import Scale


def decide(finding: Finding, verdict: str, user: Any) -> None:
    with changing(finding.defect.structure_id):
        Decision.objects.create(finding=finding, verdict=verdict, made_by=user)
        finding.verdict = verdict
        finding.save(update_fields=["verdict"])
        expire(photo=finding.photo_id)


def set_element(photo: Photo, element: Element | None) -> None:
    with changing(photo.survey.structure_id):
        photo.element = element
        photo.save(update_fields=["element"])  # A full save could undo what the worker just wrote.
        expire(photo=photo)


def set_scale(photo: Photo, scale: Scale | None, user: Any) -> None:
    with changing(photo.survey.structure_id):
        calibrate(photo, scale, user)


def retry(photo: Photo) -> None:
    with changing(photo.survey.structure_id):
        photo.refresh_from_db()
        if photo.analysis and photo.analysis.state != State.FAILED:
            raise InputError("Only a photo whose analysis failed can be tried again.")
        queue_analysis(photo)


def archive(row: Survey | Photo, *, restore: bool = False) -> None:
    survey = row if isinstance(row, Survey) else row.survey
    with changing(survey.structure_id):
        row.archived_at = None if restore else timezone.now()
        row.save(update_fields=["archived_at"])


def dismiss(rejected: RejectedFile) -> None:
    with changing(rejected.survey.structure_id):
        rejected.delete()
