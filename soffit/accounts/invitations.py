"""Inviting people to a portfolio.

An invitation names no account. So a portfolio's admin learns nothing of who else has one, and cannot lie
in wait under a name that another admin will one day add.
"""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.http import HttpRequest

from assets import audit
from assets.models import Membership
from inspection.mailing import send
from soffit.accounts.links import link_to
from soffit.accounts.models import INVITATION_LIFE, Invitation, User, digest_of, new_key

LAPSED = "This invitation has been used, revoked or has expired. Ask for another."


def checked_invitee(text: str) -> str:
    if "@" in text:
        validate_email(text)
    return " ".join(text.split())


def invite(request: HttpRequest, invitation: Invitation) -> str | None:
    """Saves it, and returns its link unless that has gone by e-mail."""
    key = new_key()
    invitation.digest, invitation.made_by_id = digest_of(key), request.user.pk  # type: ignore[assignment]
    with transaction.atomic():
        invitation.save()
        _record(invitation, f"Invited them as {_role(invitation)}.")
    link = link_to(request, "invitation", key)
    if not (settings.SENDS_EMAIL and "@" in invitation.invitee):
        return link
    body = (
        f"{request.user} invites you to {invitation.portfolio} in Soffit, as {_role(invitation)}.\n\n"
        f"{link}\n\nThe link works once, for {INVITATION_LIFE.days} days.\n"
    )
    invitation.is_mailed = send(f"Invitation to {invitation.portfolio}", body, [invitation.invitee])
    Invitation.objects.filter(pk=invitation.pk).update(is_mailed=invitation.is_mailed)
    return None if invitation.is_mailed else link


def opened_by(key: str) -> Invitation | None:
    invitation = Invitation.objects.filter(digest=digest_of(key)).first()
    return invitation if invitation and invitation.is_open else None


@transaction.atomic
def accept(pk: int, user: User) -> None:
    """A new user is saved with it, or not at all. It never lowers a member's role."""
    invitation = Invitation.objects.select_for_update().filter(pk=pk).first()
    if not (invitation and invitation.is_open):
        raise ValidationError(LAPSED)
    if user.pk is None:
        user.save()
    _record(invitation, f"Accepted the invitation from {invitation.made_by}.", user)
    member, _ = Membership.objects.get_or_create(
        portfolio=invitation.portfolio, user=user, defaults={"role": invitation.role}
    )
    if member.role < invitation.role:
        member.role = invitation.role
        member.save()
    invitation.delete()


@transaction.atomic
def revoke(invitation: Invitation) -> None:
    _record(invitation, "Revoked the invitation.")
    invitation.delete()


def _role(invitation: Invitation) -> str:
    return invitation.get_role_display().lower()


def _record(invitation: Invitation, text: str, user: User | None = None) -> None:
    audit.record(audit.Kind.MEMBER, text, invitation, user)
