"""Single sign-on through OpenID Connect. Imported only where it is configured.

django-allauth speaks the protocol. An account is found by the issuer and subject that its owner connected
to it, and never by e-mail address or name, which a provider may let anyone claim.
"""

import logging
import re
from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from assets import audit
from soffit.accounts import invitations
from soffit.accounts.links import link_to
from soffit.accounts.models import User
from soffit.accounts.sessions import sign_in

logger = logging.getLogger(__name__)


class _Protocol(OpenIDConnectOAuth2Adapter):
    def __init__(self, request: HttpRequest, provider_id: str = "sso") -> None:
        super().__init__(request, provider_id)

    def get_callback_url(self, request: HttpRequest, app: Any) -> str:
        return link_to(request, "sso-callback")


@login_not_required
@require_POST
def start(request: HttpRequest) -> HttpResponse:
    """To sign in, to accept an invitation, or for a signed-in user to connect their account."""
    invitation, onward = invitations.opened_by(request.POST.get("invitation", "")), request.POST.get("next")
    provider = _Protocol(request).get_provider()
    provider.oauth2_adapter_class = _Protocol
    try:
        sent = provider.redirect(
            request,
            "login",
            next_url=onward if url_has_allowed_host_and_scheme(onward, None) else None,
            data={"invitation": invitation and invitation.pk, "connecting": request.user.pk},
        )
    except ImmediateHttpResponse as failure:
        return failure.response
    # Browsers hold a form's redirects to the policy's form-action, and a provider may pass through any host.
    page = render(request, "accounts/sso_onward.html", {"address": sent.url})
    page["Refresh"] = f"0; url={sent.url}"
    return page


class Adapter(DefaultSocialAccountAdapter):
    """Each hook answers the request itself, so none of allauth's own account pages and tables is used."""

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        try:
            _admit(request, sociallogin)
        except ValidationError as error:
            audit.record(
                audit.Kind.FAILED_SIGN_IN, f"Single sign-on of {sociallogin.account.uid}: {error.message}"
            )
            raise _refusal(request, error.messages[0], 403) from error
        raise ImmediateHttpResponse(redirect(sociallogin.state.get("next") or "map"))

    def on_authentication_error(self, request: HttpRequest, provider: Any, **details: Any) -> None:
        logger.warning("Single sign-on failed: %r", details.get("exception") or request.GET.get("error"))
        raise _refusal(
            request, "It was cancelled, took too long, or the provider's answer was not valid.", 401
        )


def _refusal(request: HttpRequest, reason: str, status: int) -> Exception:
    return ImmediateHttpResponse(
        render(request, "accounts/sso_refused.html", {"reason": reason}, status=status)
    )


def _admit(request: HttpRequest, login: Any) -> None:
    subject, wanted = login.account.uid, login.state["data"]
    if str(login.account.extra_data.get("id_token", {}).get("sub")) != subject:
        raise ValidationError("The provider's ID token is missing, or names someone else.")
    identity = f"{settings.OIDC_ISSUER} {subject}"
    user = User.objects.filter(identity=identity).first()
    if wanted["connecting"]:
        if wanted["connecting"] != request.user.pk or user not in (None, request.user):
            raise ValidationError("That identity belongs to another account.")
        assert isinstance(request.user, User)
        request.user.identity = identity
        request.user.save(update_fields=["identity"])
        messages.success(request, f"You can now sign in with {settings.OIDC_NAME}.")
        return
    if user and not user.is_active:
        raise ValidationError("The account is deactivated.")
    if wanted["invitation"]:
        user = user or _new_user(login, identity)
        invitations.accept(wanted["invitation"], user)
    if user is None:
        raise ValidationError(
            "No account has that identity. Open your invitation, or sign in by password and connect it."
        )
    sign_in(request, user, "single sign-on")


def _new_user(login: Any, identity: str) -> User:
    claims = login.account.get_provider_account().get_user_data()
    wished = str(claims.get("preferred_username") or claims.get("email") or "")
    stem = re.sub(r"[^\w.@+-]", "", User.normalize_username(wished))[:140] or "user"
    name, number = stem, 1
    while User.objects.filter(username__iexact=name).exists():
        name = f"{stem}-{(number := number + 1)}"
    verified = [each.email for each in login.email_addresses if each.verified]
    user = User(username=name, email=verified[0] if verified else "", identity=identity)
    user.set_unusable_password()
    return user


urlpatterns = [
    path("sso/", start, name="sso"),
    path("sso/callback/", OAuth2CallbackView.adapter_view(_Protocol), name="sso-callback"),
]
