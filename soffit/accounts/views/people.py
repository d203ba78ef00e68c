"""Every account, for the installation's administrators."""

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from assets import audit
from assets.access import Role
from assets.models import Membership, Portfolio
from assets.views.map import filtered
from soffit.accounts import people
from soffit.accounts.forms import RoleForm
from soffit.accounts.links import password_link
from soffit.accounts.models import Token

BUTTONS: dict[str, dict[str, bool | str]] = {
    "deactivate": {"is_active": False},
    "activate": {"is_active": True},
    "promote": {"is_superuser": True},
    "demote": {"is_superuser": False},
    "disconnect": {"identity": ""},
}


class _MembershipForm(RoleForm):
    portfolio = forms.ModelChoiceField(Portfolio.objects.all(), empty_label=None)
    field_order = ["portfolio", "role"]


@filtered
def index(request: HttpRequest) -> HttpResponse:
    accounts = people.accounts_for(request.user)
    words = forms.CharField(required=False, max_length=254).clean(request.GET.get("q"))
    found = accounts.filter(Q(username__icontains=words) | Q(email__icontains=words))
    page = Paginator(found, 50).get_page(request.GET.get("page"))
    return render(request, "accounts/people.html", {"page": page, "words": words})


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    person, button = get_object_or_404(people.accounts_for(request.user), pk=pk), request.POST.get("do", "")
    form, link = (
        _MembershipForm(request.POST if button == "add" else None, initial={"role": Role.VIEWER}),
        None,
    )
    if button in BUTTONS:
        try:
            people.change(person, request.user, **BUTTONS[button])
        except ValidationError as error:
            messages.error(request, error.message)
        return redirect("person", pk)
    if form.is_valid():
        portfolio, role = form.cleaned_data["portfolio"], form.cleaned_data["role"]
        Membership.objects.update_or_create(portfolio=portfolio, user=person, defaults={"role": role})
        return redirect("person", pk)
    if button == "link" and person.is_active:
        link = password_link(request, person)
        audit.record(audit.Kind.ACCOUNT, "Made a password link.", person)
    context = {
        "person": person,
        "memberships": Membership.objects.filter(user=person)
        .select_related("portfolio")
        .order_by("portfolio"),
        "tokens": Token.objects.filter(user=person).count(),
        "form": form,
        "link": link,
    }
    return render(request, "accounts/person.html", context)
