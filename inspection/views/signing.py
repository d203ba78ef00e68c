"""Sending a survey for review, signing it, revising it, and its history."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from assets.access import Role
from inspection import signing
from inspection.models import Signature, Survey
from inspection.reports import sightings
from ml.errors import InputError


class SignForm(forms.Form):
    content_sha256 = forms.CharField(widget=forms.HiddenInput)
    name = forms.CharField(label="Your full name", max_length=200)
    qualification = forms.CharField(label="Qualification or licence number", max_length=200, required=False)
    remarks = forms.CharField(
        max_length=5000,
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text="Your conclusion or reservations. They are printed with your name.",
    )


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=2000, widget=forms.Textarea({"rows": 3}))


@require_POST
def submit(request: HttpRequest, pk: int) -> HttpResponse:
    survey = Survey.objects.get_for(request.user, pk, Role.INSPECTOR)
    try:
        signing.submit(survey, request.user)
    except InputError as error:
        messages.error(request, str(error))
    return redirect(survey)


def send_back(request: HttpRequest, pk: int) -> HttpResponse:
    survey = Survey.objects.get_for(request.user, pk, Role.INSPECTOR)
    return _with_reason(
        request, survey, signing.send_back, "Return to draft", "The history keeps your reason."
    )


def revise(request: HttpRequest, pk: int) -> HttpResponse:
    survey = Survey.objects.get_for(request.user, pk, Role.ENGINEER)
    intro = (
        "The signed report stays as it is, and can still be downloaded. The survey becomes a draft again, "
        "rated by today's rules. The next report prints your reason."
    )
    return _with_reason(request, survey, signing.revise, "Start a new revision", intro)


def _with_reason(
    request: HttpRequest, survey: Survey, step: Callable[[Survey, Any, str], None], title: str, intro: str
) -> HttpResponse:
    form = ReasonForm(request.POST or None)
    if form.is_valid():
        try:
            step(survey, request.user, form.cleaned_data["reason"])
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return redirect(survey)
    context = {"form": form, "title": title, "intro": intro, "parent": survey}
    return render(request, "inspection/reason_form.html", context)


def sign(request: HttpRequest, pk: int) -> HttpResponse:
    survey = Survey.objects.get_for(request.user, pk, Role.ENGINEER)
    form, refusal = SignForm(request.POST or None), ""
    if form.is_valid():
        try:
            signature = signing.sign(survey, request.user, **form.cleaned_data)
        except InputError as error:
            refusal = str(error)
        else:
            messages.success(request, f"Signed revision {signature.revision}.")
            return redirect(survey)
    try:
        proof = signing.proof_of(survey)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(survey)
    if refusal:  # What was typed is kept, beside the report as it is now.
        form = SignForm(initial=form.cleaned_data)
    elif last := Signature.objects.filter(signed_by=request.user.pk).values("name", "qualification").last():
        form.initial = dict(last)
    form.initial["content_sha256"] = proof.content_sha256
    context = {"survey": survey, "form": form, "proof": proof, "refusal": refusal}
    return render(request, "inspection/sign.html", context)


def history(request: HttpRequest, pk: int) -> HttpResponse:
    survey = Survey.objects.get_for(request.user, pk)
    of_findings = request.GET.get("of") == "findings"
    rows = sightings.ever_found(survey) if of_findings else survey.events.select_related("made_by", "photo")
    page = Paginator(rows, 100).get_page(request.GET.get("page"))
    context = {
        "survey": survey,
        "signatures": Signature.of_survey(survey).reverse(),
        "page": page,
        "sightings": sightings.trace(list(page), finding__in=list(page)) if of_findings else None,
    }
    return render(request, "inspection/history.html", context)
