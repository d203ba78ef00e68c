from django.core.validators import MinValueValidator
from django.db import models

from assets.access import Scoped, through
from assets.models.structures import Material, Structure

IN_USE = "a survey has photos, quantities or notes of it."


class Element(Scoped):
    """A part that is inspected by itself: a deck, a girder, a pier."""

    class Unit(models.TextChoices):
        SQUARE_METRE = "m2", "m²"
        METRE = "m", "m"
        EACH = "each", "each"

    structure = models.ForeignKey(Structure, models.PROTECT, related_name="elements")
    name = models.CharField(max_length=200)
    material = models.CharField(max_length=30, choices=Material, default=Material.REINFORCED_CONCRETE)
    quantity = models.FloatField(null=True, blank=True, validators=[MinValueValidator(0)])
    unit = models.CharField(max_length=10, choices=Unit, default=Unit.SQUARE_METRE)

    portfolio_path, archive_paths = through("structure", Structure)

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name
