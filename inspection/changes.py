"""What people do to a survey's contents. Pages and the API both call these."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.utils import timezone

from assets.models import Element
from inspection.analysing import queue_analysis
from inspection.assigning import assign
from inspection.calibrating import calibrate
from inspection.history import editing, log
from inspection.models import Photo, RejectedFile, State, Survey
from ml.errors import InputError
from ml.scale import Scale


def set_element(photo: Photo, element: Element | None, user: Any = None) -> None:
    assign(photo.survey, [photo.pk], {"element": element}, user)
    photo.element = element


def set_scale(photo: Photo, scale: Scale | None, user: Any) -> None:
    with editing(photo.survey):
        calibrate(photo, scale, user)
        log(photo.survey, user, f"Set the scale of {photo} to {photo.calibration or 'none'}.", photo)


def retry(photo: Photo, user: Any = None) -> None:
    with editing(photo.survey):
        photo.refresh_from_db()
        if photo.analysis and photo.analysis.state != State.FAILED:
            raise InputError("Only a photo whose analysis failed can be tried again.")
        queue_analysis(photo)
        log(photo.survey, user, f"Asked for {photo} to be analysed again.", photo)


def archive(survey: Survey, user: Any = None, *, restore: bool = False) -> None:
    with editing(survey):
        survey.archived_at = None if restore else timezone.now()
        survey.save(update_fields=["archived_at"])
        log(survey, user, "Restored the survey." if restore else "Archived the survey.")


@contextmanager
def describing(survey: Survey, user: Any) -> Iterator[None]:
    """Wraps the saving of a survey's own fields, and records those that changed."""
    names = ("date", "title", "is_inspection", "temperature_c", "surface", "weather")
    with editing(survey):
        before = Survey.objects.values(*names).get(pk=survey.pk)
        yield
        after = Survey.objects.values(*names).get(pk=survey.pk)
        if before["date"] != after["date"]:  # It may now lie between other surveys.
            survey.photos.update(matching=Photo.Matching.NEW)
        if changed := [
            f"{name} from {_shown(before[name])} to {_shown(after[name])}"
            if name != "is_inspection"
            else f"the survey into {'an inspection' if after[name] else 'a spot visit'}"
            for name in names
            if before[name] != after[name]
        ]:
            log(survey, user, f"Changed {', and '.join(changed)}.")


def _shown(value: object) -> object:
    return "none" if value in (None, "") else value


def dismiss(rejected: RejectedFile, user: Any = None) -> None:
    with editing(rejected.survey):
        rejected.delete()
        log(rejected.survey, user, f"Dismissed {rejected}, which could not be read.")
