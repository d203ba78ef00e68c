"""A structure's page: its surveys, its defects and its elements."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from assets.access import Role
from assets.models import Structure
from inspection.models import Finding, Survey
from inspection.summary import latest_surveys, summarise_each


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    structure = Structure.objects.select_related("portfolio", "summary").get_for(request.user, pk)
    surveys = Survey.objects.filter(structure=structure)
    summaries = summarise_each(surveys)
    findings = Finding.objects.standing().filter(photo__survey__in=latest_surveys(pk))
    context = {
        "structure": structure,
        "surveys": [(survey, summaries[survey.pk]) for survey in surveys if not survey.archived_at],
        "archived": [survey for survey in surveys if survey.archived_at],
        "page": Paginator(findings.for_lists().widest_first(), 25).get_page(request.GET.get("page")),
        "can_edit": structure.allows(request.user, Role.INSPECTOR),
    }
    return render(request, "inspection/structure.html", context)
