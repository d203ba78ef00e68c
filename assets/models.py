from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Upper
from django.urls import reverse

from assets.access import Role, Scoped, through


class Portfolio(Scoped):
    """One owner's structures."""

    name = models.CharField(max_length=200)
    is_demo = models.BooleanField(default=False, editable=False)

    portfolio_path = "pk"

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("portfolio", args=[self.pk])


class Membership(Scoped):
    portfolio = models.ForeignKey(Portfolio, models.CASCADE)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    role = models.PositiveSmallIntegerField(choices=Role)

    portfolio_path = "portfolio"

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "portfolio"], name="one_role_per_portfolio")]

    def __str__(self) -> str:
        return f"{self.user} in {self.portfolio}"


class StructureKind(models.TextChoices):
    BRIDGE = "bridge"
    TUNNEL = "tunnel"
    ROAD = "road"
    CULVERT = "culvert"
    WALL = "wall"
    BUILDING = "building"
    OTHER = "other"


class Structure(Scoped):
    portfolio = models.ForeignKey(Portfolio, models.PROTECT)
    reference = models.CharField(max_length=100, help_text="The owner's own number for it, such as B-104.")
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=20, choices=StructureKind, default=StructureKind.BRIDGE)
    latitude = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(-90), MaxValueValidator(90)]
    )
    longitude = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(-180), MaxValueValidator(180)]
    )
    archived_at = models.DateTimeField(null=True, editable=False)

    portfolio_path = "portfolio"
    archive_paths = ("archived_at",)

    class Meta:
        ordering = ["reference", "pk"]
        indexes = [models.Index(fields=["latitude", "longitude"]), models.Index(fields=["reference"])]
        constraints = [models.UniqueConstraint(Upper("reference"), "portfolio", name="one_reference")]

    def __str__(self) -> str:
        return f"{self.reference} {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("structure", args=[self.pk])

    def clean(self) -> None:
        if (self.latitude is None) != (self.longitude is None):
            raise ValidationError("Give both latitude and longitude, or neither.")
        others = Structure.objects.filter(portfolio=self.portfolio_id).exclude(pk=self.pk)
        if twin := others.filter(reference__iexact=self.reference).first():
            hint = " It is archived: restore it from the portfolio's page." if twin.archived_at else ""
            raise ValidationError({"reference": f"{twin.name} already has this reference.{hint}"})


class Element(Scoped):
    """A part that is inspected by itself: a deck, a girder, a pier."""

    class Material(models.TextChoices):
        REINFORCED_CONCRETE = "reinforced_concrete", "Reinforced concrete"
        PRESTRESSED_CONCRETE = "prestressed_concrete", "Prestressed concrete"
        STEEL = "steel"
        MASONRY = "masonry"
        TIMBER = "timber"
        ASPHALT = "asphalt"
        OTHER = "other"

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


class Status(models.TextChoices):
    """What a survey showed. This is a statement of fact, not a condition rating."""

    DEFECTS = "defects", "Defects found"
    INCOMPLETE = "incomplete", "Incomplete"
    CLEAR = "clear", "Nothing found"
    NOT_SURVEYED = "not_surveyed", "Not surveyed"


class ConditionSummary(models.Model):
    """A structure's latest survey in brief. `inspection` writes it and the map reads it."""

    structure = models.OneToOneField(Structure, models.CASCADE, primary_key=True, related_name="summary")
    status = models.CharField(max_length=20, choices=Status)
    surveyed_on = models.DateField()
    findings = models.PositiveIntegerField()
    max_width_mm = models.FloatField(null=True)
    description = models.TextField()

    def __str__(self) -> str:
        return self.description
