"""Values, as the trail words them."""

from decimal import Decimal

from django.utils.text import Truncator

LONGEST = 300


def shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float | Decimal):
        return f"{float(value):.15g}"
    if value in (None, "", {}):
        return "none"
    return Truncator(str(value)[: 2 * LONGEST]).chars(LONGEST)


def change_of(name: str, old: object, new: object) -> str:
    return f"{name} from {shown(old)} to {shown(new)}"
