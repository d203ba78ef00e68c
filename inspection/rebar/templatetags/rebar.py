from typing import Any

from django import template

from assets.models import Structure
from inspection.rebar.models import Specimen
from inspection.rebar.results import results_of
from inspection.rebar.wording import describe_state

register = template.Library()


@register.simple_tag
def specimens_of(structure: Structure) -> dict[str, Any]:
    specimens = Specimen.objects.filter(element__structure=structure).select_related("element")
    results = results_of(each for each in specimens if not each.archived_at)
    return {
        "results": [
            (each, describe_state(each), 0 if each.specimen.repaired_on else each.states[1])
            for each in results
        ],
        "archived": [each for each in specimens if each.archived_at],
    }
