from typing import Any

from django import template
from django.db.models import Count, Q

from assets.models import Structure, StructureKind
from inspection.roads import wording
from inspection.roads.models import Road, RoadRun

register = template.Library()
register.filter(wording.chainage)
register.filter(wording.distance)

MAX_STRETCHES = 8


@register.simple_tag
def drives_of(structure: Structure) -> dict[str, Any] | None:
    """None for a structure that is no road, and has never been driven."""
    counts = {
        "rated": Count("units", filter=~Q(units__level="not_rated")),
        "heavy": Count("units", filter=Q(units__level="heavy")),
    }
    rows = RoadRun.objects.filter(structure=structure).only(
        "date", "lane", "camera", "state", "reason", "archived_at"
    )
    runs = list(rows.annotate(**counts).order_by("-date", "-pk"))
    if not runs and structure.kind != StructureKind.ROAD:
        return None
    road = Road.objects.defer("line", "drawn").filter(pk=structure.pk).first()
    heavy = road.heavy if road else []
    return {
        "runs": runs,
        "road": road,
        "heavy": [
            wording.stretch(start, end, structure.portfolio.units) for start, end in heavy[:MAX_STRETCHES]
        ],
        "more": max(0, len(heavy) - MAX_STRETCHES),
    }
