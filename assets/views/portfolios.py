"""Portfolios and their settings."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from assets.access import Role
from assets.forms import PortfolioForm, SettingsForm
from assets.index.keeping import current
from assets.models import Membership, Portfolio, Structure
from assets.portfolios import create_portfolio


def index(request: HttpRequest) -> HttpResponse:
    form = PortfolioForm(request.POST or None)
    if form.is_valid():
        return redirect(create_portfolio(request.user, form.cleaned_data["name"]))
    context = {"portfolios": Portfolio.objects.visible_to(request.user), "form": form}
    return render(request, "assets/portfolios.html", context)


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    portfolio = Portfolio.objects.get_for(request.user, pk)
    archived = []
    if portfolio.allows(request.user, Role.ENGINEER):
        table = current([portfolio])
        archived = table.id[(table.portfolio == pk) & ~table.live].tolist()
    page = Paginator(archived, 50).get_page(request.GET.get("page"))
    page.object_list = Structure.objects.filter(pk__in=page.object_list).defer("line")
    context = {
        "portfolio": portfolio,
        "members": Membership.objects.filter(portfolio=portfolio)
        .select_related("user")
        .order_by("user__username"),
        "page": page,
        "is_admin": portfolio.allows(request.user, Role.ADMIN),
    }
    return render(request, "assets/portfolio.html", context)


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    portfolio = Portfolio.objects.get_for(request.user, pk, Role.ADMIN)
    form = SettingsForm(request.POST or None, request.FILES or None, instance=portfolio)
    if form.is_valid():
        return redirect(form.save())
    return render(request, "form.html", {"form": form, "title": "Portfolio settings", "parent": portfolio})
