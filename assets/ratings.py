"""Putting a rating on record."""

from django.core.exceptions import ValidationError
from django.db import transaction

from assets import schedule
from assets.models import Condition, Rating, Structure


@transaction.atomic
def record(rating: Rating) -> None:
    """Component ratings decide the condition, where there are any. The latest rating is the one in force."""
    if rating.date and (problem := schedule.wrong_with_past(rating.date)):
        raise ValidationError({"date": problem})
    if rating.lowest is not None:
        if rating.condition not in ("", Condition.of(rating.lowest)):
            raise ValidationError(f"A lowest rating of {rating.lowest} is {Condition.of(rating.lowest)}.")
        rating.condition = Condition.of(rating.lowest)
    if not rating.condition:
        raise ValidationError("Give a condition, or at least one component rating.")
    structure = Structure.objects.filter(pk=rating.structure_id)
    structure.change()  # Its lock keeps another rating from arriving between the next two lines.
    rating.save()
    in_force = Rating.objects.filter(structure=rating.structure_id)[0]
    structure.change(condition=in_force.condition, lowest_rating=in_force.lowest)
