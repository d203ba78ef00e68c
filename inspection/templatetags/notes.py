from django import template
from django.db.models import QuerySet

from inspection.models import Observation, Survey

register = template.Library()


@register.simple_tag
def notes_of(survey: Survey) -> QuerySet[Observation]:
    notes = Observation.objects.filter(survey=survey, archived_at=None)
    return notes.select_related("element", "photo", "made_by", "acknowledged_by")
