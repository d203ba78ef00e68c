"""A structure's page: its condition, surveys, defects, actions and elements."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from assets.access import Role
from assets.models import Rating, Structure
from assets.paging import Listing
from assets.usual_elements import usual_elements
from inspection.models import Action, Finding, Survey
from inspection.rating.structures import suggestion_context
from inspection.summary import latest_surveys, summarise_each
from inspection.tracking.wording import tallies


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    structures = Structure.objects.select_related("portfolio", "summary").prefetch_related("elements")
    structure = structures.get_for(request.user, pk)
    surveys = Survey.objects.filter(structure=structure)
    summaries, changes = summarise_each(surveys), tallies(surveys)
    latest = latest_surveys(pk)
    findings = Listing(
        Finding.objects.standing().filter(photo__survey__in=latest).widest_first(),
        Finding.objects.for_lists(),
        sum(summaries[each.pk].findings for each in latest if each.pk in summaries),
    )
    actions = Action.objects.filter(structure=structure).with_currency().select_related("defect")
    context = {
        "structure": structure,
        "ratings": Rating.objects.filter(structure=structure).select_related("made_by"),
        "surveys": [(each, summaries[each.pk], changes[each.pk]) for each in surveys if not each.archived_at],
        "archived": [survey for survey in surveys if survey.archived_at],
        "page": findings.page(request.GET.get("page"), 25),
        "actions": sorted(actions, key=lambda action: action.status not in Action.UNFINISHED),
        "has_usual_elements": bool(usual_elements(structure)),
        "can_edit": structure.allows(request.user, Role.INSPECTOR),
        "can_rate": structure.allows(request.user, Role.ENGINEER),
    }
    return render(request, "inspection/structure.html", context | suggestion_context(structure))
