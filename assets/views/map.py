"""The home page: structures on a map, beside the same structures as a list."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from django import forms
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page

from assets.access import Role
from assets.index import Selection, select
from assets.index.filters import Filters, cleaned
from assets.index.selection import ORDERS
from assets.mapping import clusters, strokes
from assets.mapping.basemap import outlines
from assets.models import Portfolio, Structure

View = Callable[..., HttpResponseBase]
MAX_IN_POPUP = 12
WORLD = [-180.0, -90.0, 180.0, 90.0]


def filtered(view: View) -> View:
    """For a page whose query holds filters: a wrong one gets a message that names it."""

    @wraps(view)
    def answer(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        try:
            return view(request, **arguments)
        except ValidationError as error:
            return render(request, "wrong_filter.html", {"reason": " ".join(error.messages)}, status=400)

    return answer


@filtered
def home(request: HttpRequest) -> HttpResponse:
    context = _list(request) | {"orders": [(name, *labels) for name, (*labels, _) in ORDERS.items()]}
    context["can_import"] = _has_role(request, Role.ENGINEER)
    return render(request, "assets/map.html", context)


@filtered
def rows(request: HttpRequest) -> HttpResponse:
    """The part of the page that follows the map and the filters."""
    return render(request, "assets/_list.html", _list(request))


def _list(request: HttpRequest) -> dict[str, Any]:
    anywhere = request.GET.copy()
    anywhere.pop("bbox", None)
    everywhere = select(request.user, anywhere)
    shown = everywhere.filtered(cleaned({name: request.GET.get(name) for name in ("bbox", "unplaced")}))
    unplaced = int(np.isnan(everywhere.table.latitude[everywhere.rows]).sum())
    ordered = shown.sorted(request.GET.get("sort") or "condition")
    return {
        "page": Paginator(ordered, 50).get_page(request.GET.get("page")),
        "total": len(everywhere),
        "unplaced": unplaced,
        "extent": _extent(everywhere),
        "portfolios": everywhere.portfolios,
        "is_filtered": any(anywhere.get(name) for name in Filters.base_fields),
        "can_add": _has_role(request, Role.INSPECTOR),
    }


def _extent(selection: Selection) -> list[float] | None:
    table, rows = selection.table, selection.rows
    ends = ((np.fmin, table.west), (np.fmin, table.south), (np.fmax, table.east), (np.fmax, table.north))
    sides = [float(pick.reduce(side[rows], initial=np.nan)) for pick, side in ends]
    return None if np.isnan(sides[0]) else sides


def _has_role(request: HttpRequest, role: Role) -> bool:
    return request.user.is_superuser or Portfolio.objects.visible_to(request.user, role).exists()


@gzip_page
@filtered
def markers(request: HttpRequest) -> JsonResponse:
    zoom = forms.IntegerField(min_value=0, max_value=22).clean(request.GET.get("zoom", 2))
    selection, bbox = select(request.user, request.GET), cleaned(request.GET)["bbox"] or WORLD
    drawn = clusters.markers(selection, bbox, zoom) | strokes.strokes(selection, bbox, zoom)
    return JsonResponse(drawn, json_dumps_params={"separators": (",", ":")})


@filtered
def popup(request: HttpRequest) -> HttpResponse:
    """One structure by `id`, or those that pass the filters."""
    if "id" in request.GET:
        pk = forms.IntegerField().clean(request.GET["id"])
        context: dict[str, Any] = {"structures": [Structure.objects.defer("line").get_for(request.user, pk)]}
    else:
        here = select(request.user, request.GET).sorted("condition")
        context = {"structures": here[:MAX_IN_POPUP], "more": max(0, len(here) - MAX_IN_POPUP)}
    return render(request, "assets/_popup.html", context)


@cache_control(private=True, max_age=7 * 24 * 3600)
def basemap(request: HttpRequest) -> HttpResponse:
    return HttpResponse(outlines(), "application/json", headers={"Content-Encoding": "gzip"})
