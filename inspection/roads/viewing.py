"""What the scripts draw: a drive's strip and map, and the roads on the home map."""

import math
from typing import Any

import numpy as np
from django import forms
from django.http import HttpRequest, JsonResponse
from django.views.decorators.gzip import gzip_page

from assets.index import select
from assets.index.filters import cleaned
from assets.mapping.clusters import TILE_PX
from assets.mapping.strokes import MIN_SPAN_PX
from assets.units import unit_for
from assets.views.map import WORLD, filtered
from inspection.roads import wording
from inspection.roads.models import DIRECTIONS, Frame, Road, RoadRun, kind_of
from inspection.roads.results import Results
from ml.pavement.kinds import COLOURS, KINDS

MAX_ROADS = 200


def of_run(run: RoadRun) -> dict[str, Any]:
    """A frame is its id, time, chainage, direction, kind, 1 for a pothole, latitude and longitude."""
    results, units = Results(run), run.structure.portfolio.units
    columns = (
        "pk",
        "time_s",
        "chainage_m",
        "direction",
        "corrected",
        "found",
        "pothole_m2",
        "latitude",
        "longitude",
    )
    rows = Frame.objects.filter(run=run, file__archived_at=None).values_list(*columns)
    return {
        "frames": [
            [
                pk,
                round(time_s, 3),
                at_m,
                direction[0],
                kind_of(corrected, found),
                int(pothole > 0),
                north,
                east,
            ]
            for pk, time_s, at_m, direction, corrected, found, pothole, north, east in rows
        ],
        "units": [
            wording.described(row, units)
            | {"parts": unit.parts, "surveyed": unit.surveyed, "values": [*row["shares"].values()]}
            for unit, row in zip(results.stored, results.units, strict=True)
        ],
        "line": Road.objects.filter(pk=run.structure_id).values_list("line", flat=True).first(),
        "colours": {kind: COLOURS[kind] for kind in KINDS},
        "directions": DIRECTIONS,
        "problems": wording.PROBLEMS,
        "kilometre": vars(unit_for("km", units)),
    }


def of_frame(frame: Frame) -> dict[str, Any]:
    return {name: getattr(frame, name) for name in ("id", "found", "confidence", "problem", *Frame.DECIDED)}


@gzip_page
@filtered
def on_map(request: HttpRequest) -> JsonResponse:
    """The surveyed roads in view that pass the map's filters, the worst first, by level."""
    pixel = 360 / (
        TILE_PX * 2 ** forms.IntegerField(min_value=0, max_value=22).clean(request.GET.get("zoom", 2))
    )
    west, south, east, north = bbox = cleaned(request.GET)["bbox"] or WORLD
    roads = Road.objects.filter(
        surveyed_m__gt=0, west__lte=east, east__gte=west, south__lte=north, north__gte=south
    )
    found = np.array(roads.order_by("-heavy_m").values_list("pk", "west", "south", "east", "north")).reshape(
        -1, 5
    )
    ids = found[(found[:, 3:] - found[:, 1:3]).max(axis=1) >= MIN_SPAN_PX * pixel, 0].astype(int)
    if not len(ids):
        return JsonResponse({"roads": []})
    import shapely  # Most registers have no drives.

    anywhere = request.GET.copy()
    anywhere.pop("bbox", None)  # A road may have a drive's line, and none in the register.
    selection = select(request.user, anywhere)
    shown = ids[np.isin(ids, selection.table.id[selection.rows])][:MAX_ROADS].tolist()
    digits, drawn = math.ceil(-math.log10(pixel / 2)), []
    for pk, levels in Road.objects.filter(pk__in=shown).values_list("pk", "drawn"):
        for level, parts in levels.items():
            seen = shapely.simplify(shapely.clip_by_rect(shapely.MultiLineString(parts), *bbox), pixel / 2)
            points = [
                shapely.get_coordinates(part)[:, ::-1].round(digits).tolist()
                for part in shapely.get_parts(seen)
            ]
            drawn.append({"id": pk, "tone": wording.TONES[level], "parts": points})
    return JsonResponse({"roads": drawn}, json_dumps_params={"separators": (",", ":")})
