"""The photo viewer and the pictures that it shows."""

from collections import defaultdict
from typing import Any

from django.db.models import F, Q, QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page

from assets.access import Role
from assets.models import Units
from assets.units import unit_for
from inspection import tiles
from inspection.models import Comment, ConditionState, Finding, Override, Photo, Verdict
from inspection.models.findings import KINDS
from inspection.pictures import COPIES, annotated, open_copy
from inspection.rating.wording import state_of
from inspection.review import queue
from inspection.wording import outcomes, sizes
from ml.errors import InputError
from ml.kinds import Kind

_LABELS = dict([*KINDS, *Verdict.choices])


@gzip_page
def viewer(request: HttpRequest, pk: int) -> HttpResponse:
    photos = Photo.objects.select_related("analysis", "calibration", "rated", "survey__structure__portfolio")
    photo = photos.get_for(request.user, pk)
    findings = Finding.objects.filter(photo=photo, archived_at=None).defer("centre_lines")
    findings = findings.select_related("defect", "rated__override__made_by").annotate(
        found_by=F("analysis__model")
    )
    overrides = _by_finding(Override.objects.filter(finding__photo=photo))
    comments = _by_finding(Comment.objects.filter(finding__photo=photo, edit__is_undone=False))
    units, is_open = photo.survey.structure.portfolio.units, not photo.survey.is_signed
    context = {
        "photo": photo,
        "outcome": (outcome := outcomes([photo])[photo]),
        "findings": [
            (
                _listed(each),
                sizes(each, units),
                vars(state_of(each, units)),
                overrides[each.pk],
                comments[each.pk],
            )
            for each in findings
        ],
        "shown": _for_scripts(photo, units)
        | {"status": outcome.status, "findings": [_shape(each) for each in findings]},
        "can_edit": is_open and photo.allows(request.user, Role.INSPECTOR),
        "is_engineer": is_open and photo.allows(request.user, Role.ENGINEER),
        "kinds": KINDS,
        "states": ConditionState.choices,
        "units": units,
        "is_us": units == Units.US,
    }
    return render(request, "inspection/photo.html", context | _neighbours(photo, request.GET.get("queue")))


def _listed(finding: Finding) -> dict[str, Any]:
    """A template reads a dictionary far more quickly than a model, which tells on a dense photo."""
    return vars(finding) | {
        "label": finding.defect.label,
        "history": finding.defect.get_absolute_url(),
        "is_box": finding.is_box,
        "kind_label": _LABELS[finding.kind],
        "verdict_label": _LABELS[finding.verdict],
    }


def _by_finding(rows: QuerySet[Any]) -> dict[int, list[Any]]:
    """A prefetch would build a query for each of a dense photo's findings."""
    grouped = defaultdict(list)
    for row in rows.select_related("made_by"):
        grouped[row.finding_id].append(row)
    return grouped


def _neighbours(photo: Photo, place: str | None) -> dict[str, Any]:
    if place is not None:
        waiting = queue.waiting_photos(photo.survey_id)
        following = queue.after(waiting, photo.pk, place)
        return {"in_queue": True, "waiting": len(waiting), "next": following and queue.address(following)}
    siblings = Photo.objects.live().filter(survey=photo.survey_id)
    earlier = Q(name__lt=photo.name) | Q(name=photo.name, pk__lt=photo.pk)
    beside = {
        "previous": siblings.filter(earlier).last(),
        "next": siblings.exclude(earlier).exclude(pk=photo.pk).first(),
    }
    return {name: each and each.get_absolute_url() for name, each in beside.items()}


def _for_scripts(photo: Photo, units: str) -> dict[str, Any]:
    return {
        "id": photo.pk,
        "survey": photo.survey_id,
        "width": photo.width,
        "height": photo.height,
        "levels": tiles.levels(photo),
        "tileSide": tiles.TILE_PX,
        "previewSide": COPIES["preview"][0],
        "scale": photo.scale and photo.scale.as_json(),
        "unit": vars(unit_for("mm", units)),
    }


def _shape(finding: Finding) -> dict[str, Any]:
    fields = ("id", "version", "kind", "verdict", "confidence", "box", "outline", "judged_state")
    return {name: getattr(finding, name) for name in fields} | {
        "label": finding.defect.label,
        "colour": Kind[finding.kind.upper()].colour,
        "reading_mm": finding.gauge_mm or finding.taped_mm,
        "widest": finding.max_width_at,
        "state": getattr(getattr(finding, "rated", None), "state", None),
    }


@gzip_page
def profile(request: HttpRequest, pk: int) -> JsonResponse:
    finding = Finding.objects.select_related("photo__calibration").get_for(request.user, pk)
    scale = finding.photo.scale if finding.area_mm2 is not None else None
    return JsonResponse({"in_mm": bool(scale), "lines": finding.in_pixels().profile(scale)})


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


@cache_control(private=True, max_age=3600)
def tile(request: HttpRequest, pk: int, level: int, column: int, row: int) -> HttpResponse:
    try:
        jpeg = tiles.tile(Photo.objects.get_for(request.user, pk), level, column, row)
    except InputError as error:
        raise Http404(str(error)) from error
    return HttpResponse(jpeg, "image/jpeg") if jpeg else HttpResponse(status=204)


@cache_control(private=True, max_age=3600)
def finding_picture(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        return HttpResponse(
            tiles.excerpt(Finding.objects.select_related("photo").get_for(request.user, pk)), "image/jpeg"
        )
    except InputError as error:
        raise Http404(str(error)) from error
