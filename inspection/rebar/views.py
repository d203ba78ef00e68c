"""A specimen's page, its form, and the page on which a picture's outlines are checked and changed."""

from collections import Counter
from typing import Any

from django.core.exceptions import ValidationError
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_POST

from assets.access import Role
from assets.models import Structure
from assets.units import unit_for
from inspection import tiles
from inspection.history import Conflict
from inspection.pictures import COPIES, open_copy
from inspection.rebar import changes
from inspection.rebar.close_ups import CloseUp
from inspection.rebar.forms import SpecimenForm
from inspection.rebar.models import Picture, Section, Specimen
from inspection.rebar.results import result_of
from inspection.rebar.wording import RULE, cut_in_words, describe_scale, in_words
from ml.errors import InputError

HISTORY_SHOWN = 200


def add(request: HttpRequest, pk: int) -> HttpResponse:
    return _form_page(request, Specimen(), Structure.objects.get_for(request.user, pk, Role.INSPECTOR))


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    specimen = Specimen.objects.get_for(request.user, pk, Role.INSPECTOR)
    return _form_page(request, specimen, specimen.element.structure)


def _form_page(request: HttpRequest, specimen: Specimen, structure: Structure) -> HttpResponse:
    form = SpecimenForm(request.POST.copy() or None, specimen, structure, request.user)
    if form.is_valid():
        try:
            return redirect(changes.save(form.instance, request.user))
        except ValidationError as error:
            form.add_error(None, error)
        except Conflict as conflict:
            form.data["version"] = str(conflict.version)  # type: ignore[index]
            form.add_error(None, f"{conflict} Its history says how. Save again to replace their change.")
    context = {
        "form": form,
        "title": "Edit specimen" if specimen.pk else "Add a rebar specimen",
        "structure": structure,
        "parent": specimen if specimen.pk else structure,
    }
    return render(request, "rebar/form.html", context)


@require_POST
def archive(request: HttpRequest, pk: int) -> HttpResponse:
    specimen = Specimen.objects.get_for(request.user, pk, Role.INSPECTOR, archived_too=True)
    changes.archive(specimen, request.user, restore="restore" in request.POST)
    return redirect(specimen.element.structure)


@gzip_page
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    specimen = Specimen.objects.select_related("element__structure__portfolio").get_for(request.user, pk)
    result, context = result_of(specimen), _context(request, specimen)
    words = in_words(result, context["units"])
    pictures = result.pictures
    unscaled = list(
        dict.fromkeys(cut.picture for cut in result.cuts if cut.section and not cut.picture.scale)
    )
    context |= {
        "result": result,
        "words": words,
        "cuts": list(zip(result.cuts, words["cuts"], strict=True)),
        "alone": {pk for pk, count in Counter(cut.picture.pk for cut in result.cuts).items() if count == 1},
        "unscaled": unscaled,
        "stated": sorted(Counter(each.stated_dpi for each in unscaled if each.stated_dpi).items()),
        "scales": Counter(
            describe_scale(each.scale, context["units"]) for each in pictures if each.scale
        ).most_common(),
        "history": specimen.history.select_related("made_by")[:HISTORY_SHOWN],
        "rule": RULE,
    }
    return render(request, "rebar/specimen.html", context)


@gzip_page
def viewer(request: HttpRequest, pk: int) -> HttpResponse:
    picture = _readable(request, pk)
    specimen = picture.specimen
    result, context = result_of(specimen), _context(request, specimen)
    cuts = [(cut, cut.section) for cut in result.cuts if cut.section and cut.picture == picture]
    others = [each for each in result.pictures if each.width]
    at, photo = others.index(picture), picture.as_photo
    shown = {
        "id": f"specimen-{picture.pk}",  # From this `photo_map.js` makes the addresses of the tiles.
        "width": picture.width,
        "height": picture.height,
        "levels": tiles.levels(photo),
        "tileSide": tiles.TILE_PX,
        "previewSide": COPIES["preview"][0],
        "sections": [
            {"id": each.pk, "number": cut.number, "version": each.version, "outline": each.outline}
            | {"drawn": each.drawn is not None, "hasProblem": bool(each.problem)}
            for cut, each in cuts
        ],
    }
    context |= {
        "picture": picture,
        "shown": shown,
        "cuts": [(each, cut_in_words(cut, specimen.nominal, context["units"])) for cut, each in cuts],
        "removed": picture.sections.exclude(archived_at=None),
        "scale": picture.scale and describe_scale(picture.scale, context["units"]),
        "has_twins": any(
            each != picture and (each.width, each.height) == (photo.width, photo.height) for each in others
        ),
        "previous": others[at - 1] if at else None,
        "next": others[at + 1] if at + 1 < len(others) else None,
    }
    return render(request, "rebar/picture.html", context)


def _context(request: HttpRequest, specimen: Specimen) -> dict[str, Any]:
    structure = specimen.element.structure
    return {
        "specimen": specimen,
        "structure": structure,
        "units": structure.portfolio.units,
        "unit": unit_for("mm", structure.portfolio.units).symbol,
        "can_edit": specimen.allows(request.user, Role.INSPECTOR),
    }


def _readable(request: HttpRequest, pk: int) -> Picture:
    return Picture.objects.filter(width__gt=0).get_for(request.user, pk)


@cache_control(private=True, max_age=3600)
def preview(request: HttpRequest, pk: int) -> HttpResponseBase:
    try:
        return FileResponse(open_copy(_readable(request, pk).as_photo, "preview"), content_type="image/jpeg")
    except InputError as error:
        raise Http404(str(error)) from error


@cache_control(private=True, max_age=3600)
def tile(request: HttpRequest, pk: int, level: int, column: int, row: int) -> HttpResponse:
    try:
        jpeg = tiles.tile(_readable(request, pk).as_photo, level, column, row)
    except InputError as error:
        raise Http404(str(error)) from error
    return HttpResponse(jpeg, "image/jpeg") if jpeg else HttpResponse(status=204)


@cache_control(private=True, max_age=3600)
def close_up(request: HttpRequest, pk: int) -> HttpResponse:
    """Pages put the section's version in the address, so that a changed outline is fetched afresh."""
    try:
        return HttpResponse(CloseUp.of(Section.objects.get_for(request.user, pk)).jpeg(), "image/jpeg")
    except InputError as error:
        raise Http404(str(error)) from error
