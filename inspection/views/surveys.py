"""A survey's page, with its uploads and their live results."""

from contextlib import suppress
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from assets.access import Role
from assets.forms import EditForm
from assets.models import Portfolio, Structure, Units
from assets.numbers import parse_number
from assets.paging import Listing
from inspection import changes
from inspection.locating import strays_of
from inspection.models import Finding, Photo, RejectedFile, Survey, Track, Video
from inspection.pace import seconds_left
from inspection.rating.quantities import METHOD, table_of
from inspection.rating.structures import explained
from inspection.summary import changing, summary_of
from inspection.tracking.wording import tallies
from inspection.wording import outcomes
from ml.errors import InputError
from ml.video.containers import VIDEO_SUFFIXES


class TemperatureField(forms.FloatField):
    """Stored in Celsius. A typed C or F overrules the portfolio's units."""

    widget = forms.TextInput
    is_fahrenheit = False

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, float):
            return f"{round(1.8 * value + 32 if self.is_fahrenheit else value, 1):g}"
        return value

    def to_python(self, value: Any) -> Any:
        if not isinstance(value, str) or not value.strip():
            return value if isinstance(value, float) else None
        typed = value.strip().lower()
        degrees = parse_number(typed.rstrip("°º cf"))
        is_fahrenheit = typed.endswith("f") or (self.is_fahrenheit and not typed.endswith("c"))
        return round((degrees - 32) / 1.8 if is_fahrenheit else degrees, 2)


class SurveyForm(EditForm):
    date = forms.DateField(
        input_formats=["%Y-%m-%d"], widget=forms.DateInput({"type": "date", "data-today": True}, "%Y-%m-%d")
    )

    temperature_c = TemperatureField(
        required=False, label="Temperature", help_text="Cracks open in the cold."
    )

    class Meta:
        model = Survey
        fields = ["date", "title", "is_inspection", "temperature_c", "surface", "weather"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        field: Any = self.fields["temperature_c"]
        field.is_fahrenheit = self.instance.structure.portfolio.units == Units.US
        field.label += ", in °F" if field.is_fahrenheit else ", in °C"


def add(request: HttpRequest, pk: int) -> HttpResponse:
    structure = Structure.objects.get_for(request.user, pk, Role.INSPECTOR)
    return _form_page(request, Survey(structure=structure, created_by_id=request.user.pk))


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    survey = Survey.objects.get_for(request.user, pk, Role.INSPECTOR)
    return redirect(survey) if survey.is_signed and request.method == "GET" else _form_page(request, survey)


def _form_page(request: HttpRequest, survey: Survey) -> HttpResponse:
    form = SurveyForm(request.POST or None, instance=survey, initial={} if survey.pk else {"date": None})
    if form.is_valid():
        try:
            return redirect(_save(form, request.user))
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, "inspection/survey_form.html", {"form": form, "survey": survey})


def _save(form: SurveyForm, user: Any) -> Survey:
    survey = form.instance
    if survey.pk:
        with changes.describing(survey, user):
            return form.save()
    with changing(survey.structure_id):
        # Posting the form twice, or again after going back, opens the survey that it made.
        same = Survey.objects.live().filter(structure=survey.structure_id, **form.cleaned_data)
        return same.exclude(stage=Survey.Stage.SIGNED).first() or form.save()


def from_photos(request: HttpRequest) -> HttpResponse:
    """Start with the photos, and be told which structure they show."""
    can_edit = Portfolio.objects.visible_to(request.user, Role.INSPECTOR).exists()
    return render(request, "inspection/from_photos.html", _upload_limits() | {"can_edit": can_edit})


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    context = _results(request, pk) | _upload_limits()
    labels = Photo.objects.filter(survey__structure=context["structure"], archived_at=None)
    for name in ("span", "face"):
        context[f"{name}s"] = (
            labels.exclude(**{name: ""}).order_by(name).values_list(name, flat=True).distinct()
        )
    return render(request, "inspection/survey.html", context)


def _upload_limits() -> dict[str, Any]:
    return {"max_upload_bytes": settings.MAX_UPLOAD_BYTES, "video_suffixes": sorted(VIDEO_SUFFIXES)}


def results(request: HttpRequest, pk: int) -> HttpResponse:
    """The part of the page that refreshes while photos are uploaded and analysed."""
    return render(request, "inspection/_results.html", _results(request, pk))


def _results(request: HttpRequest, pk: int) -> dict[str, Any]:
    survey = Survey.objects.select_related("structure__portfolio").get_for(request.user, pk)
    summary = summary_of(survey)  # First, so that the last refresh shows every finished photo.
    photos = Photo.objects.filter(survey=survey, archived_at=None)
    ids, shown = (
        list(photos.values_list("pk", flat=True)),
        Photo.objects.select_related("analysis", "calibration", "element"),
    )
    findings = Finding.objects.standing().filter(photo__survey=survey).widest_first()
    photo_page = Listing(photos, shown, len(ids)).page(request.GET.get("photos"), 48)
    table, units = table_of(survey), survey.structure.portfolio.units
    strays = strays_of(survey, request.user)
    videos = Video.objects.filter(survey=survey, archived_at=None).defer("bookmark")
    frames = Count("frames", filter=Q(frames__archived_at=None))
    return {
        "survey": survey,
        "structure": survey.structure,
        "units": units,
        "table": table,
        "method": METHOD,
        "assessment": table.assessment,
        "assessed_elements": explained(table.assessment, units),
        "summary": summary,
        "tallies": tallies([survey])[pk],
        "photo_page": photo_page,
        "photos": [
            (photo, said, strays.photos.get(photo.pk)) for photo, said in outcomes(photo_page).items()
        ],
        "photo_ids": ",".join(map(str, ids)),
        "strays": strays,
        "videos": videos.annotate(frame_count=frames).order_by("name", "pk"),
        "unpaired_tracks": Track.objects.filter(survey=survey, video=None).defer("points"),
        "seconds_left": seconds_left(survey)
        if summary.photos_waiting and not summary.videos_waiting
        else None,
        "page": Listing(findings, Finding.objects.for_lists(), summary.findings).page(
            request.GET.get("page"), 25
        ),
        "can_edit": not survey.is_signed and survey.allows(request.user, Role.INSPECTOR),
    }


@require_POST
def archive(request: HttpRequest, pk: int) -> HttpResponse:
    survey = Survey.objects.get_for(request.user, pk, Role.INSPECTOR, archived_too=True)
    restore = "restore" in request.POST
    try:
        changes.archive(survey, request.user, restore=restore)
        messages.success(request, f"{'Restored' if restore else 'Archived'} {survey}.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect(survey.structure)


@require_POST
def dismiss(request: HttpRequest, pk: int) -> HttpResponse:
    rejected = RejectedFile.objects.get_for(request.user, pk, Role.INSPECTOR)
    with suppress(InputError):  # It has been signed, which the refresh will show.
        changes.dismiss(rejected, request.user)
    return HttpResponse(status=204, headers={"HX-Trigger": "survey-changed"})
