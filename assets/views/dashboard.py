"""Charts of the structures that pass the filters."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from assets import charts, overview
from assets.index import select
from assets.views.map import filtered


@filtered
def dashboard(request: HttpRequest) -> HttpResponse:
    selection = select(request.user, request.GET)
    context = {
        "portfolios": selection.portfolios,
        "totals": overview.totals(selection),
        "by_year": charts.stacked(*overview.condition_by_year(selection)),
        "by_kind": charts.stacked(*overview.findings_by_kind(selection)),
        "due": charts.stacked(*overview.inspections_due(selection)),
    }
    return render(request, "assets/dashboard.html", context)
