"""A defect's page, the changes that a survey found, and what people say of both."""

import re
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST

from assets.access import Role
from inspection.models import Action, Change, ChangeStatus, Defect, Finding, Matching, Survey
from inspection.models.findings import LABEL_LETTERS
from inspection.summary import summary_of
from inspection.tracking import deciding, trends
from inspection.tracking.history import History
from inspection.tracking.pictures import SIDES, scene_of
from inspection.tracking.wording import pressing_first, tallies
from ml.errors import InputError


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    defect = Defect.objects.select_related("structure__portfolio").get_for(request.user, pk)
    if defect.merged_into:
        return redirect(f"{defect.merged_into.get_absolute_url()}?{request.GET.urlencode()}")
    history, units = History(defect), defect.structure.portfolio.units
    changes = [visit.change for visit in history.visits if visit.change]
    asked = [change for change in changes if str(change.survey_id) == request.GET.get("survey")]
    change, close = next(reversed(asked or changes), None), "close" in request.GET
    labels = {finding.defect for visit in history.visits for finding in visit.findings} - {defect}
    context = {
        "defect": defect,
        "structure": defect.structure,
        "units": units,
        "history": history,
        "joined": sorted(map(str, labels)),
        "change": change,
        "scene": change and scene_of(change, close=close),
        "zoom": "close" if close else "whole",
        "charts": trends.charts(history, units),
        "outlook": trends.outlook(history),
        "actions": Action.objects.filter(Defect.family(defect)),
        "can_edit": defect.allows(request.user, Role.INSPECTOR),
    }
    return render(request, "inspection/defect.html", context)


@cache_control(private=True, max_age=3600)
def picture(request: HttpRequest, pk: int, zoom: str, side: str) -> HttpResponse:
    scene = scene_of(Change.objects.get_for(request.user, pk), close=zoom == "close")
    if scene is None or side not in SIDES:
        raise Http404
    try:
        return HttpResponse(scene.jpeg(side), "image/jpeg")
    except InputError as error:
        raise Http404(str(error)) from error


@require_POST
def link(request: HttpRequest, pk: int) -> HttpResponse:
    finding = Finding.objects.get_for(request.user, pk, Role.INSPECTOR)
    try:
        if "label" in request.POST:
            deciding.link(finding, _labelled(request.POST["label"], finding), request.user)
        else:
            deciding.unlink(finding, request.user)
    except InputError as error:
        messages.error(request, str(error))
    return redirect(Finding.objects.get(pk=pk).defect.current)


def _labelled(typed: str, finding: Finding) -> Defect:
    """As in C-014, c14 or 14."""
    letter = LABEL_LETTERS[finding.kind]
    number = re.fullmatch(rf"{letter}?\W*(\d{{1,9}})", typed.strip(), re.IGNORECASE)
    alike = Defect.objects.filter(structure=finding.defect.structure_id, kind=finding.kind)
    if not (defect := number and alike.filter(number=int(number[1])).first()):
        raise InputError(
            f"Type the label of another defect of this kind on this structure, such as {letter}-001."
        )
    return defect


def changes(request: HttpRequest, pk: int) -> HttpResponse:
    survey = Survey.objects.select_related("structure__portfolio").get_for(request.user, pk)
    if request.method == "POST":
        survey.require(request.user, Role.INSPECTOR)
        return _rule(request, survey)
    rows, status = Change.objects.filter(survey=survey), request.GET.get("status")
    context: dict[str, Any] = {
        "survey": survey,
        "units": survey.structure.portfolio.units,
        "tallies": tallies([survey])[pk],
        "page": Paginator(
            pressing_first(rows.filter(status=status) if status in ChangeStatus.values else rows), 50
        ).get_page(request.GET.get("page")),
        "statuses": ChangeStatus.choices,
        "waiting": summary_of(survey).waiting,
        "failure": Matching.objects.filter(structure=survey.structure_id)
        .values_list("reason", flat=True)
        .first(),
        "can_edit": not survey.is_signed and survey.allows(request.user, Role.INSPECTOR),
    }
    return render(request, "inspection/changes.html", context)


def _rule(request: HttpRequest, survey: Survey) -> HttpResponse:
    ids = [int(each) for each in request.POST.getlist("change") if each.isdecimal() and len(each) < 18]
    said = {"confirm": None, "withdraw": ""} | {value: value for value in ChangeStatus.values}
    shown = Change.objects.filter(survey=survey, pk__in=ids).first() if "on_defect" in request.POST else None
    try:
        if not ids or request.POST.get("status") not in said:
            raise InputError("Tick at least one defect, and then say what has happened to it.")
        deciding.rule(survey, ids, said[request.POST["status"]], request.user)
        messages.success(request, "Saved.")
    except (InputError, PermissionDenied) as error:
        messages.error(request, str(error))
    return redirect(shown or f"{reverse('survey-changes', args=[survey.pk])}?{request.GET.urlencode()}")
