from typing import Any

from django import template
from django.conf import settings
from django.utils import timezone
from django.utils.html import json_script
from django.utils.safestring import SafeString

from assets import units
from assets.index.filters import Filters

SLIDER_YEARS = 12

register = template.Library()


@register.simple_tag
def tile_layers() -> SafeString:
    return json_script(settings.MAP_TILES, "tile-layers")


@register.simple_tag
def measure(value: float, stored: str, portfolio: Any) -> str:
    return f"{units.figure(value, stored, portfolio.units)} {units.unit_for(stored, portfolio.units).symbol}"


@register.filter
def latest_survey(structure: Any) -> str:
    return units.describe(structure.summary, structure.portfolio.units)


@register.inclusion_tag("assets/_filters.html", takes_context=True)
def filter_menus(
    context: template.Context, portfolios: list[Any], one_portfolio: Any = None
) -> dict[str, Any]:
    query = context["request"].GET
    labels = {"condition": "Condition", "kind": "Type", "defect": "Defects", "due": "Inspection"}
    labels |= {"scour": "Scour", "posting": "Posting"}
    menus = [
        {"name": name, "label": label, "choices": field.choices, "chosen": query.getlist(name)}  # type: ignore[attr-defined]
        for name, label in labels.items()
        if (field := Filters.base_fields[name])
    ]
    year = timezone.localdate().year
    return {
        "menus": menus,
        "portfolios": portfolios,
        "one_portfolio": one_portfolio,
        "query": query,
        "years": (year - SLIDER_YEARS, year),
    }
