"""The worklist, and the factors behind it."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from assets.access import Role
from assets.models import Portfolio
from assets.views.map import filtered
from inspection.worklist.forms import PrioritiesForm
from inspection.worklist.ranking import priorities_of, worklist
from inspection.worklist.sheets import worklist_sheet


@filtered
def ranked(request: HttpRequest) -> HttpResponse:
    if not Portfolio.objects.visible_to(request.user).exists():
        return render(request, "inspection/no_worklist.html")
    found = worklist(request.user, request.GET)
    page = Paginator(found, 50).get_page(request.GET.get("page"))
    above = found.shown_above_line
    context = {
        "worklist": found,
        "page": page,
        "line_before": None if above is None else above - page.start_index() + 1,
        "can_edit": found.portfolio.allows(request.user, Role.INSPECTOR),
    }
    return render(request, "inspection/worklist.html", context)


@filtered
def export(request: HttpRequest) -> HttpResponseBase:
    return worklist_sheet(worklist(request.user, request.GET), request.GET.get("format", "csv"))


def priorities(request: HttpRequest, pk: int) -> HttpResponse:
    portfolio = Portfolio.objects.get_for(
        request.user, pk, Role.ENGINEER if request.method == "POST" else Role.VIEWER
    )
    back = f"{reverse('worklist')}?portfolio={pk}"
    form = PrioritiesForm(request.POST or None, priorities_of(portfolio))
    if form.is_valid():
        if "reset" in request.POST:
            form.instance.points = {}
        form.save()
        return redirect(back)
    context = {
        "form": form,
        "portfolio": portfolio,
        "back": back,
        "can_edit": portfolio.allows(request.user, Role.ENGINEER),
    }
    return render(request, "inspection/priorities.html", context)
