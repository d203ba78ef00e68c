"""The home page: structures on a map, beside the same structures as a list."""

from django.core.paginator import Paginator
from django.db.models import Max, Min, Q, QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page

from assets.access import Role
from assets.basemap import outlines
from assets.models import Portfolio, Status, Structure

MAX_MARKERS = 1000


def home(request: HttpRequest) -> HttpResponse:
    structures = _matching(request)
    context = {
        "page": Paginator(structures.select_related("summary"), 50).get_page(request.GET.get("page")),
        "extent": structures.aggregate(
            south=Min("latitude"), west=Min("longitude"), north=Max("latitude"), east=Max("longitude")
        ),
        "statuses": Status.choices,
        "can_add": request.user.is_superuser
        or Portfolio.objects.visible_to(request.user, Role.INSPECTOR).exists(),
    }
    return render(request, "assets/map.html", context)


@gzip_page
def markers(request: HttpRequest) -> JsonResponse:
    try:
        west, south, east, north = map(float, request.GET.get("bbox", "-180,-90,180,90").split(","))
    except ValueError:
        return JsonResponse({"detail": "bbox must be west,south,east,north in degrees."}, status=400)
    inside = _matching(request).filter(latitude__range=(south, north), longitude__range=(west, east))
    columns = ("status", "surveyed_on", "findings", "description")
    rows = inside.order_by().values(
        "id", "reference", "name", "latitude", "longitude", *(f"summary__{name}" for name in columns)
    )[: MAX_MARKERS + 1]
    shown = [{name.removeprefix("summary__"): value for name, value in row.items()} for row in rows]
    return JsonResponse({"structures": shown[:MAX_MARKERS], "more": len(shown) > MAX_MARKERS})


@cache_control(private=True, max_age=7 * 24 * 3600)
def basemap(request: HttpRequest) -> HttpResponse:
    return HttpResponse(outlines(), "application/json", headers={"Content-Encoding": "gzip"})


def _matching(request: HttpRequest) -> QuerySet[Structure]:
    structures = Structure.objects.visible_to(request.user)
    if text := request.GET.get("q", "").replace("\0", "").strip():
        return structures.filter(Q(reference__icontains=text) | Q(name__icontains=text))
    return structures
