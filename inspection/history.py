"""Changing a survey: never once it is signed, and always on the record."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from assets import audit
from inspection.models import Change, Event, Finding, Photo, Survey
from inspection.summary import changing
from ml.errors import InputError

NAMED = 8  # Defects that a line of history lists before it counts the rest.


class Conflict(InputError):
    """Someone else saved first. Sending `version` says that the sender has seen their change."""

    def __init__(self, message: str, version: int) -> None:
        super().__init__(message)
        self.version = version


def require_open(survey: Survey) -> None:
    if Survey.objects.filter(pk=survey.pk, stage=Survey.Stage.SIGNED).exists():
        raise InputError("This survey is signed. An engineer can start a new revision to correct it.")


@contextmanager
def editing(survey: Survey) -> Iterator[None]:
    """`changing`, for anything that a signature freezes."""
    with changing(survey.structure_id):
        require_open(survey)
        yield


def log(survey: Survey, user: Any, text: str, photo: Photo | None = None) -> None:
    """A line of the survey's history, and of the audit trail. With no user, it was Soffit's own doing."""
    Event.objects.create(survey=survey, made_by=user, text=text, photo=photo)
    audit.record(audit.Kind.CHANGE, text, survey, user)


def labels_of(rows: Sequence[Finding | Change]) -> str:
    """Their defects, for a line of history."""
    named = ", ".join(row.defect.label for row in rows[:NAMED])
    return named + (f" and {len(rows) - NAMED} more" if len(rows) > NAMED else "")
