"""The photo viewer and the pictures that it shows."""

from django.db.models import Prefetch, Q
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page

from assets.access import Role
from assets.models import Units
from inspection.models import ConditionState, Finding, Override, Photo
from inspection.pictures import COPIES, annotated, open_copy
from inspection.wording import outcomes
from ml.errors import InputError
from ml.kinds import Kind


@gzip_page
def viewer(request: HttpRequest, pk: int) -> HttpResponse:
    photos = Photo.objects.select_related("analysis", "calibration", "rated", "survey__structure__portfolio")
    photo = photos.get_for(request.user, pk)
    findings = Finding.objects.filter(photo=photo).select_related("defect", "rated__override__made_by")
    findings = findings.prefetch_related(
        Prefetch("overrides", Override.objects.select_related("made_by"), "history")
    )
    units = photo.survey.structure.portfolio.units
    siblings = Photo.objects.live().filter(survey=photo.survey_id)
    earlier = Q(name__lt=photo.name) | Q(name=photo.name, pk__lt=photo.pk)
    context = {
        "photo": photo,
        "outcome": outcomes([photo])[photo],
        "findings": findings,
        "shapes": [
            {
                "id": finding.pk,
                "label": finding.defect.label,
                "colour": Kind[finding.kind.upper()].colour,
                "box": finding.box,
                "outline": finding.outline,
                "widest": finding.max_width_at,
            }
            for finding in findings
        ],
        "previous": siblings.filter(earlier).last(),
        "next": siblings.exclude(earlier).exclude(pk=photo.pk).first(),
        "preview_side_px": COPIES["preview"][0],
        "can_edit": photo.allows(request.user, Role.INSPECTOR),
        "is_engineer": photo.allows(request.user, Role.ENGINEER),
        "states": ConditionState.choices,
        "units": units,
        "is_us": units == Units.US,
    }
    return render(request, "inspection/photo.html", context)


@cache_control(private=True, max_age=3600)
def picture(request: HttpRequest, pk: int, size: str) -> HttpResponseBase:
    photo = Photo.objects.get_for(request.user, pk)
    if size not in (*COPIES, "outlined"):
        raise Http404
    try:
        if size == "outlined":
            findings = Finding.objects.standing().filter(photo=photo)
            return HttpResponse(annotated(photo, findings, "thumbnail"), "image/jpeg")
        return FileResponse(open_copy(photo, size), content_type="image/jpeg")
    except InputError as error:
        raise Http404(str(error)) from error
