"""The one-time link that creates the first administrator. There is no default password."""

from datetime import timedelta

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.core import signing
from django.urls import reverse

from soffit.accounts.models import User

LINK_LIFE = timedelta(days=1)
_SALT = "soffit.first-admin"


def is_needed() -> bool:
    """An administrator made by `soffit token` has no password, and so cannot sign in."""
    admins = User.objects.filter(is_superuser=True)
    return not admins.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX, identity="").exists()


def setup_path() -> str | None:
    if not is_needed():
        return None
    return reverse("setup", args=[signing.TimestampSigner(salt=_SALT, sep=".").sign("admin")])


def opens_setup(key: str) -> bool:
    try:
        signing.TimestampSigner(salt=_SALT, sep=".").unsign(key, max_age=LINK_LIFE)
    except signing.BadSignature:
        return False
    return is_needed()
