"""The pages that a stranger may open: signing in, and the links that let someone in."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy

from soffit.accounts import first_admin, invitations, resets
from soffit.accounts.forms import AddressForm, FirstAdminForm, JoinForm
from soffit.accounts.models import User
from soffit.accounts.sessions import BACKEND, sign_in


@login_not_required
@transaction.atomic
def setup(request: HttpRequest, key: str) -> HttpResponse:
    if not first_admin.opens_setup(key):
        return render(request, "accounts/link_used.html", status=404)
    # Typing the name of an administrator from `soffit token` gives that account its password.
    name = request.POST.get("username", "").replace("\0", "")
    admin = User.objects.filter(is_superuser=True, username=name).first() or User(is_superuser=True)
    form = FirstAdminForm(request.POST or None, instance=admin)
    if form.is_valid():
        sign_in(request, form.save(), "the first administrator's link")
        return redirect("map")
    return render(request, "accounts/setup.html", {"form": form})


class SignIn(auth.LoginView):
    template_name = "accounts/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs, needs_setup=first_admin.is_needed(), sso=settings.OIDC_NAME)


@login_not_required
def forgot_password(request: HttpRequest) -> HttpResponse:
    form = AddressForm(request.POST or None)
    if settings.SENDS_EMAIL and form.is_valid():
        resets.mail_links(request, form.cleaned_data["email"])
        messages.success(request, "If an account has that address, a link is on its way to it.")
        return redirect("sign-in")
    return render(request, "accounts/forgot.html", {"form": form, "sends_email": settings.SENDS_EMAIL})


class ChoosePassword(auth.PasswordResetConfirmView):
    template_name = "accounts/choose_password.html"
    post_reset_login, post_reset_login_backend = True, BACKEND
    success_url = reverse_lazy("map")

    def get_user(self, uidb64: str) -> Any:
        user = super().get_user(uidb64)
        return user if user and user.is_active else None


@login_not_required
def invitation(request: HttpRequest, key: str) -> HttpResponse:
    """Whoever is signed in takes the role. Anyone else makes an account."""
    if not (found := invitations.opened_by(key)):
        return render(request, "accounts/link_used.html", {"reason": invitations.LAPSED}, status=404)
    is_new = not request.user.is_authenticated
    form = JoinForm(request.POST or None, initial={"email": found.invitee if found.is_mailed else ""})
    if request.method == "POST" and (not is_new or form.is_valid()):
        user: Any = form.save(commit=False) if is_new else request.user
        try:
            invitations.accept(found.pk, user)
        except ValidationError as error:
            return render(request, "accounts/link_used.html", {"reason": error.message}, status=404)
        if is_new:
            sign_in(request, user, "an invitation")
        return redirect("map")
    context = {"invitation": found, "form": form if is_new else None, "key": key, "sso": settings.OIDC_NAME}
    return render(request, "accounts/invitation.html", context)
