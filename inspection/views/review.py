"""The ways into review: the queue, the contact sheet and a new analysis; and how right the models were."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from assets.access import Role
from assets.models import Portfolio
from assets.paging import Listing
from inspection.analysing import analyse_again
from inspection.models import Finding, Survey, Verdict
from inspection.models.findings import KINDS
from inspection.review import accuracy, queue
from inspection.review.order import in_order
from ml.errors import InputError


def start(request: HttpRequest, pk: int) -> HttpResponse:
    survey = Survey.objects.get_for(request.user, pk)
    if places := queue.waiting_photos(pk):
        return redirect(queue.address(places[0]))
    messages.success(request, "No finding is waiting for review.")
    return redirect(survey)


def sheet(request: HttpRequest, pk: int) -> HttpResponse:
    survey = Survey.objects.select_related("structure__portfolio").get_for(request.user, pk)
    findings = Finding.objects.live().filter(photo__survey=survey)
    chosen = {"kind": request.GET.get("kind", ""), "verdict": request.GET.get("verdict", Verdict.UNREVIEWED)}
    for name, known in (("kind", dict(KINDS)), ("verdict", Verdict.values)):
        if chosen[name] in known:
            findings = findings.filter(**{name: chosen[name]})
    context = {
        "survey": survey,
        "units": survey.structure.portfolio.units,
        "page": Listing(in_order(findings), Finding.objects.for_lists()).page(request.GET.get("page"), 48),
        "kinds": KINDS,
        "verdicts": Verdict.choices,
        "chosen": chosen,
        "can_edit": not survey.is_signed and survey.allows(request.user, Role.INSPECTOR),
    }
    return render(request, "inspection/sheet.html", context)


@require_POST
def again(request: HttpRequest, pk: int) -> HttpResponse:
    survey = Survey.objects.get_for(request.user, pk, Role.INSPECTOR)
    try:
        messages.success(request, f"Photos queued for a new analysis: {analyse_again(survey, request.user)}.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect(survey)


def compare(request: HttpRequest, pk: int) -> HttpResponse:
    portfolio = Portfolio.objects.get_for(request.user, pk)
    context = {
        "portfolio": portfolio,
        "gauge": accuracy.gauge_readings(portfolio),
        **accuracy.decisions(portfolio),
    }
    return render(request, "inspection/accuracy.html", context)
