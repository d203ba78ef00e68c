"""Recording who signs in and out, and who fails to."""

from typing import Any

from django.contrib.auth import signals

from assets.audit import Kind, record
from soffit.accounts.models import User


def watch() -> None:
    signals.user_logged_in.connect(_signed_in)
    signals.user_logged_out.connect(_signed_out)
    signals.user_login_failed.connect(_failed)


def _signed_in(request: Any, user: User, **_: Any) -> None:
    record(Kind.SIGN_IN, f"Signed in with {getattr(request, 'signed_in_with', 'a password')}.", user, user)


def _signed_out(user: User | None, **_: Any) -> None:
    if user:
        record(Kind.SIGN_IN, "Signed out.", user, user)


def _failed(request: Any, credentials: dict[str, str], **_: Any) -> None:
    """A name that is nobody's is left out: it may be a password, typed into the wrong box."""
    is_locked = getattr(request, "axes_locked_out", False)
    if is_locked and not request.axes_failures_since_start:
        return  # Tries during a lockout test nothing, and would let anyone fill the disk.
    user = User.objects.filter(username__iexact=credentials.get("username")).first()
    reason = "Unknown name." if not user else "Wrong password." if user.is_active else "Deactivated account."
    record(Kind.FAILED_SIGN_IN, reason + " Now locked out from this address." * is_locked, user)
