from typing import Any

from django import forms
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from soffit.accounts import first_admin
from soffit.accounts.models import User


class FirstAdminForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}

    def clean_username(self) -> str:
        return self.instance.username or super().clean_username()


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
        login(request, form.save())
        return redirect("map")
    return render(request, "accounts/setup.html", {"form": form})


class EmailForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["email"]
        help_texts = {
            "email": "Engineers are mailed about critical findings, if this installation sends mail."
        }


def change_email(request: HttpRequest) -> HttpResponse:
    form = EmailForm(request.POST or None, instance=request.user)
    if form.is_valid():
        form.save()
        return redirect("map")
    return render(request, "form.html", {"form": form, "title": "Your e-mail address"})


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs, needs_setup=first_admin.is_needed())
