"""Mailing a link to someone who has forgotten their password."""

import threading
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.forms import PasswordResetForm
from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from assets import audit
from inspection.mailing import send
from soffit.accounts.links import password_link
from soffit.accounts.models import User

PAUSE = timedelta(minutes=5)  # Between messages about one account, so that nobody can flood its mailbox.


@transaction.atomic
def mail_links(request: HttpRequest, address: str) -> None:
    """To each active account with this address and a password."""
    now = timezone.now()
    for user in PasswordResetForm().get_users(address):
        assert isinstance(user, User)
        if (
            not User.objects.filter(pk=user.pk)
            .exclude(reset_mailed_at__gt=now - PAUSE)
            .update(reset_mailed_at=now)
        ):
            continue
        audit.record(audit.Kind.ACCOUNT, "Asked for a password link by e-mail.", user)
        days = timedelta(seconds=settings.PASSWORD_RESET_TIMEOUT).days
        body = (
            f"Choose a new password for {user} here:\n\n{password_link(request, user)}\n\n"
            f"The link works once, for {days} days. If you did not ask for it, ignore this message.\n"
        )
        # Waiting for the mail server would tell a stranger that the address has an account.
        threading.Thread(target=send, args=["Your Soffit password", body, [user.email]]).start()
