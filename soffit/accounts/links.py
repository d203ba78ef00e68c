"""Links that let their holder in."""

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from soffit.accounts.models import User


def link_to(request: HttpRequest, route: str, *arguments: str) -> str:
    """Never from the Host header, with which a stranger could have someone's link point elsewhere."""
    site = settings.PUBLIC_URL or f"http://127.0.0.1:{request.META['SERVER_PORT']}"
    return site + reverse(route, args=arguments)


def password_link(request: HttpRequest, user: User) -> str:
    """It stops working once the user has set a password or signed in."""
    account = urlsafe_base64_encode(str(user.pk).encode())
    return link_to(request, "choose-password", account, default_token_generator.make_token(user))
