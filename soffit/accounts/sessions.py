from typing import Any

from django.contrib.auth import login

from soffit.accounts.models import User

BACKEND = "django.contrib.auth.backends.ModelBackend"


def sign_in(request: Any, user: User, means: str) -> None:
    """For someone who has proved who they are without the sign-in form. The audit trail names the means."""
    request.signed_in_with = means
    login(request, user, BACKEND)
