"""The photos that the map shows when it is zoomed in."""

from collections import defaultdict
from typing import Any

from django.db.models import Count, F, Q
from django.http import HttpRequest, JsonResponse
from django.urls import reverse

from assets.index import select
from assets.index.filters import cleaned
from assets.views.map import WORLD, filtered
from inspection.models import Photo, Survey, Verdict
from inspection.wording import outcomes

REACH_DEGREES = 0.02  # A long bridge's photos can be in view when its pin is not.
MAX_STRUCTURES, MAX_PHOTOS = 300, 120
IN_A_ROW = 4


@filtered
def photos(request: HttpRequest) -> JsonResponse:
    """Those of each structure's latest survey, with the most findings first."""
    west, south, east, north = cleaned(request.GET)["bbox"] or WORLD
    query = request.GET.copy()
    query["bbox"] = (
        f"{west - REACH_DEGREES},{south - REACH_DEGREES},{east + REACH_DEGREES},{north + REACH_DEGREES}"
    )
    near = select(request.user, query).sorted("findings")
    structures = near.table.id[near.places(slice(MAX_STRUCTURES))].tolist()

    def in_view(path: str) -> Q:
        return Q(**{f"{path}latitude__range": (south, north), f"{path}longitude__range": (west, east)})

    surveys = Survey.objects.live().filter(
        structure__in=structures, date=F("structure__summary__surveyed_on")
    )
    candidates = (
        Photo.objects.filter(survey__in=surveys, archived_at=None)
        .filter(in_view("") | (Q(latitude=None) & in_view("survey__structure__")))
        .annotate(
            count=Count(
                "findings", filter=Q(findings__archived_at=None) & ~Q(findings__verdict=Verdict.REJECTED)
            )
        )
        .order_by("-count", "pk")
        .values_list(
            "pk",
            "count",
            "latitude",
            "longitude",
            "survey__structure__latitude",
            "survey__structure__longitude",
        )
    )
    shown: dict[int, dict[str, Any]] = {}
    in_rows: dict[tuple[float | None, ...], list[int]] = defaultdict(list)
    for pk, count, latitude, longitude, *pin in candidates:
        if len(shown) == MAX_PHOTOS:
            break
        if latitude is not None:
            shown[pk] = {"at": [latitude, longitude], "findings": count, "slot": None}
        elif len(row := in_rows[tuple(pin)]) < IN_A_ROW:
            shown[pk] = {"at": pin, "findings": count}
            row.append(pk)
    for row in in_rows.values():
        for place, pk in enumerate(row):
            shown[pk]["slot"] = place - (len(row) - 1) / 2
    for photo, outcome in outcomes(Photo.objects.filter(pk__in=shown).select_related("analysis")).items():
        shown[photo.pk] |= {
            "url": photo.get_absolute_url(),
            "picture": f"{reverse('picture', args=[photo.pk, 'thumbnail'])}?v={outcome.version}",
            "title": f"{photo.name}: {outcome.text}",
        }
    return JsonResponse({"photos": list(shown.values())})
