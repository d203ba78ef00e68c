from datetime import date
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models, transaction
from django.db.models.functions import Upper
from django.urls import reverse

from assets import lines, schedule
from assets.access import Scoped, ScopedQuerySet
from assets.models.portfolios import INTERVAL_LIMITS, Portfolio


class StructureKind(models.TextChoices):
    BRIDGE = "bridge"
    TUNNEL = "tunnel"
    ROAD = "road"
    CULVERT = "culvert"
    WALL = "wall"
    BUILDING = "building"
    OTHER = "other"


class Material(models.TextChoices):
    REINFORCED_CONCRETE = "reinforced_concrete", "Reinforced concrete"
    PRESTRESSED_CONCRETE = "prestressed_concrete", "Prestressed concrete"
    STEEL = "steel"
    MASONRY = "masonry"
    TIMBER = "timber"
    ASPHALT = "asphalt"
    OTHER = "other"


class Condition(models.TextChoices):
    GOOD = "good"
    FAIR = "fair"
    POOR = "poor"

    @classmethod
    def of(cls, lowest_rating: int) -> "Condition":
        """The US National Bridge Inventory's classes, from the lowest 0-9 component rating."""
        return cls.GOOD if lowest_rating >= 7 else cls.FAIR if lowest_rating >= 5 else cls.POOR


class Scour(models.TextChoices):
    NOT_OVER_WATER = "not_over_water", "Not over water"
    STABLE = "stable"
    UNKNOWN = "unknown", "Not evaluated, or foundations unknown"
    ACTION_NEEDED = "action_needed", "Stable, but foundations need protection"
    CRITICAL = "critical", "Scour-critical"


class Posting(models.TextChoices):
    OPEN = "open"
    RECOMMENDED = "recommended", "Posting recommended"
    RESTRICTED = "restricted", "Posted or restricted"
    CLOSED = "closed"


class StructureQuerySet(ScopedQuerySet["Structure"]):
    def with_reference(self, reference: str) -> Self:
        """In any letter case. Unlike `iexact`, this uses the index."""
        return self.alias(key=Upper("reference")).filter(key=Upper(models.Value(reference)))

    def change(self, **fields: Any) -> None:
        """`update` that the map notices. With no fields, says that a rating or summary has changed."""
        with transaction.atomic():
            for portfolio in sorted(set(self.order_by().values_list("portfolio", flat=True))):
                self.filter(portfolio=portfolio).update(revision=Portfolio.next_revision(portfolio), **fields)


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
    material = models.CharField(max_length=30, choices=Material, blank=True)
    year_built = models.PositiveSmallIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(2200)]
    )
    length_m = models.FloatField(null=True, blank=True, validators=[MinValueValidator(0)])
    area_m2 = models.FloatField(null=True, blank=True, validators=[MinValueValidator(0)])
    scour = models.CharField(max_length=20, choices=Scour, blank=True)
    posting = models.CharField(max_length=20, choices=Posting, blank=True)
    traffic = models.PositiveIntegerField(null=True, blank=True, help_text="Vehicles a day.")
    detour_km = models.FloatField(null=True, blank=True, validators=[MinValueValidator(0)])
    inspected_on = models.DateField(null=True, blank=True, help_text="On record. Later surveys count too.")
    interval_months = models.PositiveSmallIntegerField(null=True, blank=True, validators=INTERVAL_LIMITS)
    # Those of the `Rating` in force. `assets.ratings` and the importer keep them so.
    condition = models.CharField(max_length=10, choices=Condition, blank=True, editable=False)
    lowest_rating = models.PositiveSmallIntegerField(null=True, editable=False)
    archived_at = models.DateTimeField(null=True, editable=False)
    # The portfolio's revision when this row last changed. Write through `save` or `change`, which set it.
    revision = models.PositiveBigIntegerField(default=0, editable=False)
    # `set_line` keeps these together, and puts the position on the line.
    south = models.FloatField(null=True, editable=False)
    west = models.FloatField(null=True, editable=False)
    north = models.FloatField(null=True, editable=False)
    east = models.FloatField(null=True, editable=False)
    line = models.JSONField(null=True, editable=False)

    PLACE_FIELDS = ("latitude", "longitude", "south", "west", "north", "east", "line")

    objects = StructureQuerySet.as_manager()  # type: ignore[misc]
    portfolio_path = "portfolio"
    archive_paths = ("archived_at",)

    class Meta:
        ordering = ["reference", "pk"]
        indexes = [models.Index(fields=["portfolio", "revision"])]
        constraints = [models.UniqueConstraint(Upper("reference"), "portfolio", name="one_reference")]

    def __str__(self) -> str:
        return f"{self.reference} {self.name}"

    @transaction.atomic
    def save(self, **options: Any) -> None:
        self.revision = Portfolio.next_revision(self.portfolio_id)
        if options.get("update_fields") is not None:
            options["update_fields"] = [*options["update_fields"], "revision"]
        super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("structure", args=[self.pk])

    def set_line(self, parts: lines.Parts | None) -> None:
        """Without a line, the structure stays where it was, as a point."""
        self.line = parts or None
        self.west, self.south, self.east, self.north = lines.bounds(parts) if parts else [None] * 4
        if parts:
            self.longitude, self.latitude = lines.middle(parts)

    def bring_line_from(self, longitude: float | None, latitude: float | None) -> None:
        """After its position has changed from this one: the line moves with it, or goes with it."""
        if not self.line or (longitude, latitude) == (self.longitude, self.latitude):
            return
        if self.longitude is None or self.latitude is None or longitude is None or latitude is None:
            self.set_line(None)
        else:
            self.set_line(lines.shifted(self.line, self.longitude - longitude, self.latitude - latitude))

    @property
    def worse_suggestion(self) -> str:
        """What its surveys suggest, unless that is no worse than its record."""
        suggested = getattr(getattr(self, "summary", None), "suggested", "")
        order = ["", *Condition.values]
        return suggested if order.index(suggested) > order.index(self.condition) else ""

    @property
    def place(self) -> dict[str, Any]:
        """For a map of it alone."""
        suggested = "" if self.condition else self.worse_suggestion
        condition = self.condition or suggested or "not_rated"
        return {
            "at": [self.latitude, self.longitude],
            "line": self.line,
            "condition": condition,
            "suggested": bool(suggested),
        }

    @property
    def last_inspected_on(self) -> date | None:
        summary = getattr(self, "summary", None)
        return schedule.latest(self.inspected_on, summary and summary.inspected_on)

    @property
    def due_on(self) -> date | None:
        return schedule.due_on(self.last_inspected_on, self.interval_months or self.portfolio.interval_months)

    @property
    def is_overdue(self) -> bool:
        return schedule.is_overdue(self.due_on)

    def clean(self) -> None:
        if (self.latitude is None) != (self.longitude is None):
            raise ValidationError("Give both latitude and longitude, or neither.")
        if self.inspected_on and (problem := schedule.wrong_with_past(self.inspected_on)):
            raise ValidationError({"inspected_on": problem})
        others = Structure.objects.filter(portfolio=self.portfolio_id).exclude(pk=self.pk)
        if twin := others.with_reference(self.reference).first():
            hint = " It is archived: restore it from the portfolio's page." if twin.archived_at else ""
            raise ValidationError({"reference": f"{twin.name} already has this reference.{hint}"})
