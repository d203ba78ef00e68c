"""Recording what was seen on site, and alerting engineers to what is critical."""

from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from assets.access import Role
from inspection.history import Conflict, editing, log
from inspection.mailing import mail_engineers
from inspection.models import Action, ConditionState, Observation

FIELDS = ("subject", "element", "photo", "text", "state", "is_critical")


def save(observation: Observation, user: Any) -> Observation:
    """Its `version` is the one that the user saw. Sending a new one twice records it once."""
    survey = observation.survey
    with editing(survey):
        stored = Observation.objects.filter(pk=observation.pk).first()
        if stored and (stored.version != observation.version or stored.archived_at):
            raise Conflict(f"Someone has meanwhile changed this, to: {stored}", stored.version)
        _check(observation, stored, user)
        if stored:
            observation.version, observation.acknowledged_by = stored.version + 1, stored.acknowledged_by
        elif (
            twin := Observation.objects.live()
            .filter(survey=survey, **{name: getattr(observation, name) for name in FIELDS})
            .first()
        ):
            return twin
        else:
            observation.made_by = user
        is_alarm = observation.is_critical and not (
            stored and all(getattr(stored, name) == getattr(observation, name) for name in FIELDS)
        )
        if is_alarm:
            observation.acknowledged_by = None
        observation.save()
        details = [
            f"state {observation.state}" * bool(observation.state),
            "critical" * observation.is_critical,
        ]
        said = "".join(f" ({detail})" for detail in details if detail)
        log(
            survey,
            user,
            f"{'Changed a note to' if stored else 'Noted'} {observation}{said}",
            observation.photo,
        )
        if is_alarm:
            title = Truncator(f"Critical: {observation.text}").chars(200)
            Action.objects.create(
                structure=survey.structure, title=" ".join(title.split()), priority=Action.Priority.URGENT
            )
            transaction.on_commit(lambda: _mail_engineers(observation))
    return observation


def remove(observation: Observation, user: Any) -> None:
    with editing(observation.survey):
        observation.refresh_from_db()
        if observation.is_critical or observation.state == ConditionState.SEVERE:
            observation.require(user, Role.ENGINEER)
        observation.archived_at = timezone.now()
        observation.save(update_fields=["archived_at"])
        log(observation.survey, user, f"Removed the note {observation}")


def alerts_for(user: Any) -> QuerySet[Observation]:
    """Archiving its survey does not silence one."""
    unseen = Observation.objects.visible_to(user, Role.ENGINEER, archived_too=True)
    return unseen.filter(is_critical=True, acknowledged_by=None, archived_at=None).select_related(
        "survey__structure", "made_by"
    )


@transaction.atomic
def acknowledge(observation: Observation, user: Any) -> None:
    if alerts_for(user).filter(pk=observation.pk).exists():
        Observation.objects.filter(pk=observation.pk).update(acknowledged_by=user)
        log(observation.survey, user, f"Acknowledged the critical note {observation}")


def _check(observation: Observation, stored: Observation | None, user: Any) -> None:
    survey = observation.survey
    if observation.element and observation.element.structure_id != survey.structure_id:
        raise ValidationError({"element": "This element is part of another structure."})
    if observation.photo and observation.photo.survey_id != survey.pk:
        raise ValidationError({"photo": "This photo is in another survey."})
    if observation.subject == Observation.Subject.NOT_REACHED and observation.state:
        raise ValidationError({"state": "An area that was not reached has no state."})
    if observation.is_critical and observation.state == ConditionState.GOOD:
        raise ValidationError({"state": "What is critical is not in state 1."})
    was_state, was_critical = (stored.state, stored.is_critical) if stored else (None, False)
    changes_severe = observation.state != was_state and ConditionState.SEVERE in (
        observation.state,
        was_state,
    )
    if (changes_severe or was_critical > observation.is_critical) and not survey.allows(user, Role.ENGINEER):
        raise PermissionDenied("Only an engineer can give or take state 4, or call off a critical note.")


def _mail_engineers(observation: Observation) -> None:
    survey = observation.survey
    link = settings.PUBLIC_URL + survey.get_absolute_url()
    body = f"{observation.made_by} reports:\n\n{observation}\n\n{link}\n"
    mail_engineers(survey, f"Critical finding at {survey.structure}", body, about="the critical note")
