"""A user's own account and API tokens."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from soffit.accounts.forms import EmailForm, TokenForm
from soffit.accounts.models import Token


def account(request: HttpRequest) -> HttpResponse:
    user: Any = request.user
    form = EmailForm(request.POST or None, user)
    if form.is_valid():
        user.save(update_fields=["email"])
        messages.success(request, "Saved your e-mail address.")
        return redirect("account")
    return render(request, "accounts/account.html", {"form": form, "sso": settings.OIDC_NAME})


def tokens(request: HttpRequest) -> HttpResponse:
    """Only this page and `soffit token` make one, so a stolen token cannot outlive its revocation."""
    user: Any = request.user
    form, key = TokenForm(request.POST or None), None
    if form.is_valid():
        form, key = TokenForm(), Token.issue(user, name=form.cleaned_data["name"])
    context = {"form": form, "key": key, "tokens": Token.objects.filter(user=user).order_by("-pk")}
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(Token, pk=pk, user=request.user)
    token.delete()
    messages.success(request, f"Revoked {token}.")
    return redirect("tokens")
