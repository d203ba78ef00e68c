"""What the installation's administrators do to accounts."""

from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.utils import timezone

from soffit.accounts.models import Invitation, Token, User


def accounts_for(user: Any) -> QuerySet[User]:
    if not user.is_superuser:
        raise PermissionDenied("Only an administrator of this installation manages accounts.")
    return User.objects.order_by(Lower("username"))


@transaction.atomic
def change(account: User, by: Any, **flags: bool | str) -> None:
    """Deactivating also ends the sessions, tokens and invitations that would outlast it."""
    if account == by and not all(flags.values()):
        raise ValidationError("Ask another administrator: this would lock you out.")
    vars(account).update(flags)
    account.save(update_fields=[*flags])
    if not account.is_active:
        Token.objects.filter(user=account).delete()
        Invitation.objects.filter(made_by=account).update(expires_at=timezone.now())
        for session in Session.objects.filter(expire_date__gt=timezone.now()):
            if session.get_decoded().get(SESSION_KEY) == str(account.pk):
                session.delete()
