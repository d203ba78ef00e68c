"""A survey's page, with its uploads and their live results."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from assets.access import Role
from assets.forms import EditForm
from assets.models import Structure
from inspection import changes
from inspection.models import Finding, Photo, RejectedFile, Survey
from inspection.rating.quantities import METHOD, table_of
from inspection.rating.structures import explained
from inspection.summary import changing, summary_of
from inspection.wording import outcomes


class SurveyForm(EditForm):
    date = forms.DateField(
        input_formats=["%Y-%m-%d"], widget=forms.DateInput({"type": "date", "data-today": True}, "%Y-%m-%d")
    )

    class Meta:
        model = Survey
        fields = ["date", "title", "is_inspection"]


def add(request: HttpRequest, pk: int) -> HttpResponse:
    structure = Structure.objects.get_for(request.user, pk, Role.INSPECTOR)
    return _form_page(request, Survey(structure=structure, created_by_id=request.user.pk))


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    return _form_page(request, Survey.objects.get_for(request.user, pk, Role.INSPECTOR))


def _form_page(request: HttpRequest, survey: Survey) -> HttpResponse:
    form = SurveyForm(request.POST or None, instance=survey, initial={} if survey.pk else {"date": None})
    if form.is_valid():
        with changing(survey.structure_id):
            # Posting the form twice, or again after going back, opens the survey that it made.
            same = Survey.objects.live().filter(structure=survey.structure_id, **form.cleaned_data)
            return redirect((survey.pk is None and same.first()) or form.save())
    return render(request, "inspection/survey_form.html", {"form": form, "survey": survey})


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    context = _results(request, pk) | {"max_upload_bytes": settings.MAX_UPLOAD_BYTES}
    return render(request, "inspection/survey.html", context)


def results(request: HttpRequest, pk: int) -> HttpResponse:
    """The part of the page that refreshes while photos are uploaded and analysed."""
    return render(request, "inspection/_results.html", _results(request, pk))


def _results(request: HttpRequest, pk: int) -> dict[str, Any]:
    survey = Survey.objects.select_related("structure__portfolio").get_for(request.user, pk)
    summary = summary_of(survey)  # First, so that the last refresh shows every finished photo.
    photos = Photo.objects.live().filter(survey=survey).select_related("analysis", "calibration")
    findings = Finding.objects.standing().filter(photo__survey=survey).for_lists().widest_first()
    photo_page = Paginator(photos, 48).get_page(request.GET.get("photos"))
    table, units = table_of(survey), survey.structure.portfolio.units
    return {
        "survey": survey,
        "structure": survey.structure,
        "units": units,
        "table": table,
        "method": METHOD,
        "assessment": table.assessment,
        "assessed_elements": explained(table.assessment, units),
        "summary": summary,
        "photo_page": photo_page,
        "photos": outcomes(photo_page).items(),
        "page": Paginator(findings, 25).get_page(request.GET.get("page")),
        "can_edit": survey.allows(request.user, Role.INSPECTOR),
    }


@require_POST
def archive(request: HttpRequest, pk: int) -> HttpResponse:
    survey = Survey.objects.get_for(request.user, pk, Role.INSPECTOR, archived_too=True)
    restore = "restore" in request.POST
    changes.archive(survey, restore=restore)
    messages.success(request, f"{'Restored' if restore else 'Archived'} {survey}.")
    return redirect(survey.structure)


@require_POST
def dismiss(request: HttpRequest, pk: int) -> HttpResponse:
    rejected = RejectedFile.objects.get_for(request.user, pk, Role.INSPECTOR)
    changes.dismiss(rejected)
    return HttpResponse(status=204, headers={"HX-Trigger": "survey-changed"})
