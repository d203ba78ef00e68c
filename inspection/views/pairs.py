"""The photos that one photo is paired with, pairing by hand, and taking a photo again."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Case, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from rest_framework.exceptions import ValidationError

from assets.access import Role
from assets.models import Structure
from inspection.api.tracking import PairingSerializer
from inspection.models import Defect, Pair, Photo, Survey
from inspection.tracking import deciding
from inspection.tracking.reshoot import shots
from ml.errors import InputError

LABELS = 12  # Under each photo of the re-shoot list.


class _Choice(forms.Form):
    other = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1)
    survey = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1)
    q = forms.CharField(required=False, max_length=255)


def of_photo(request: HttpRequest, pk: int) -> HttpResponse:
    photo = Photo.objects.select_related("survey__structure").get_for(request.user, pk)
    choice = _Choice(request.GET)
    chosen = choice.cleaned_data if choice.is_valid() else {}
    others = Photo.objects.live().filter(survey__structure=photo.survey.structure_id).exclude(pk=pk)
    other = others.filter(pk=chosen["other"]).first() if chosen.get("other") else None
    pairs = Pair.objects.live().filter(Pair.of(photo)).defer(*Pair.LARGE)
    context: dict[str, Any] = {
        "photo": photo,
        "other": other,
        "can_edit": photo.allows(request.user, Role.INSPECTOR),
    }
    if request.method == "POST":
        photo.require(request.user, Role.INSPECTOR)
        try:
            if other and "part" in request.POST and (pair := pairs.filter(Pair.of(other)).first()):
                deciding.part_photos(pair, request.user)
            elif other and "part" not in request.POST:
                deciding.pair_photos(photo, other, _points(request), request.user)
            return redirect("photo-pairs", pk)
        except InputError as error:
            messages.error(request, str(error))
    if other and context["can_edit"]:
        stored = pairs.filter(Pair.of(other)).values_list("points", flat=True).first() or []
        turned = [row if pk < other.pk else row[2:] + row[:2] for row in stored]
        context |= {"points": request.POST.get("points") or json.dumps(turned), "both": [photo, other]}
        return render(request, "inspection/pairing.html", context)
    offered = others.filter(name__icontains=chosen.get("q", "")).select_related("survey", "element")
    offered = offered.filter(survey=chosen["survey"]) if chosen.get("survey") else offered
    likeliest = (Case(When(survey=photo.survey_id, then=1), default=0), "-survey__date", "name", "pk")
    context |= {
        "pairs": [
            (p, p.other(photo)) for p in pairs.select_related("first__survey", "second__survey", "made_by")
        ],
        "page": Paginator(offered.order_by(*likeliest), 24).get_page(request.GET.get("page")),
        "surveys": Survey.objects.live().filter(structure=photo.survey.structure_id),
        "chosen": chosen,
    }
    return render(request, "inspection/pairs.html", context)


def _points(request: HttpRequest) -> list[list[float]]:
    field = PairingSerializer().fields["points"]
    try:
        return field.run_validation(json.loads(request.POST.get("points") or "[]"))
    except (ValueError, RecursionError, ValidationError) as error:
        raise InputError("The points could not be read. Clear them, and place them again.") from error


def reshoot(request: HttpRequest, pk: int) -> HttpResponse:
    structure = Structure.objects.select_related("portfolio").get_for(request.user, pk)
    page = Paginator(shots(pk), 100).get_page(request.GET.get("page"))
    photos = Photo.objects.select_related("survey", "element", "calibration")
    found = photos.in_bulk([shot.photo_id for shot in page])
    defects = Defect.objects.in_bulk([pk for shot in page for pk in shot.defect_ids[:LABELS]])
    context = {
        "structure": structure,
        "units": structure.portfolio.units,
        "page": page,
        "shots": [
            (
                shot,
                found[shot.photo_id],
                [defects[pk] for pk in shot.defect_ids[:LABELS]],
                len(shot.defect_ids[LABELS:]),
            )
            for shot in page
        ],
    }
    return render(request, "inspection/reshoot.html", context)


def line_up(request: HttpRequest, pk: int) -> HttpResponse:
    photo = Photo.objects.select_related("survey__structure", "element").get_for(request.user, pk)
    later = Survey.objects.visible_to(request.user, Role.INSPECTOR).exclude(stage=Survey.Stage.SIGNED)
    later = later.filter(structure=photo.survey.structure_id, date__gt=photo.survey.date)
    context = {"photo": photo, "into": later.first(), "can_edit": photo.allows(request.user, Role.INSPECTOR)}
    return render(request, "inspection/line_up.html", context)
