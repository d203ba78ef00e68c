from typing import Any

from django import template

from assets.access import Role
from inspection.models import Signature, Survey

register = template.Library()


@register.inclusion_tag("inspection/_stage.html", takes_context=True)
def stage_controls(context: template.RequestContext, survey: Survey) -> dict[str, Any]:
    user = context["request"].user
    return {
        "survey": survey,
        "signature": Signature.in_force(survey),
        "is_inspector": survey.allows(user, Role.INSPECTOR),
        "is_engineer": survey.allows(user, Role.ENGINEER),
    }
