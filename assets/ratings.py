"""Putting a rating on record."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db import transaction

from assets import schedule
from assets.models import Condition, Rating, Structure


def previous(rating: Rating) -> Rating | None:
    earlier = Rating.objects.filter(structure=rating.structure_id)
    return (earlier.exclude(date__gt=rating.date) if rating.date else earlier).first()


@transaction.atomic
def record(rating: Rating, left_out: Collection[str] = ()) -> None:
    """Component ratings decide the condition, where there are any. The latest rating is the one in force.

    Components that were `left_out` keep their last rating, so that a new deck cannot hide a failing pier.
    """
    structure = Structure.objects.filter(pk=rating.structure_id)
    structure.change()  # Its lock keeps another rating from arriving meanwhile.
    if rating.lowest is not None and (before := previous(rating)):
        for name in left_out:
            setattr(rating, name, getattr(before, name))
    if rating.date and (problem := schedule.wrong_with_past(rating.date)):
        raise ValidationError({"date": problem})
    if rating.lowest is not None:
        if rating.condition not in ("", Condition.of(rating.lowest)):
            raise ValidationError(f"A lowest rating of {rating.lowest} is {Condition.of(rating.lowest)}.")
        rating.condition = Condition.of(rating.lowest)
    if not rating.condition:
        raise ValidationError("Give a condition, or at least one component rating.")
    rating.save()
    in_force = Rating.objects.filter(structure=rating.structure_id)[0]
    structure.change(condition=in_force.condition, lowest_rating=in_force.lowest)
