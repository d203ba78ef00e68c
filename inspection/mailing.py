"""Sending e-mail."""

import logging
from smtplib import SMTPException

from django.conf import settings
from django.core.mail import send_mail

from assets.access import Role
from assets.models import Membership
from inspection.history import log
from inspection.models import Survey

logger = logging.getLogger(__name__)


def mail_engineers(survey: Survey, subject: str, body: str, *, about: str) -> None:
    """A failure goes into the survey's history, where `about` names the message."""
    engineers = Membership.objects.filter(
        portfolio=survey.structure.portfolio_id, role__gte=Role.ENGINEER, user__is_active=True
    )
    addresses = [*engineers.exclude(user__email="").values_list("user__email", flat=True)]
    if settings.SENDS_EMAIL and addresses and not send(subject, body, addresses):
        log(survey, None, f"The e-mail about {about} could not be sent. The pages still show it.")


def send(subject: str, body: str, addresses: list[str]) -> bool:
    """False if the mail server did not take it."""
    try:
        send_mail(" ".join(subject.split()), body, None, addresses)
    except (OSError, SMTPException):
        logger.exception("An e-mail could not be sent")
        return False
    return True
