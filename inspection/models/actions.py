"""Work to be done, and how a portfolio ranks it."""

from decimal import ROUND_HALF_UP, Decimal
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Coalesce
from django.urls import reverse
from django.utils import timezone

from assets.access import Scoped, ScopedQuerySet, through
from assets.models import Portfolio, Structure
from inspection.models.findings import Defect


def _amount(places: int, help_text: str = "") -> "models.DecimalField[Decimal | None, Decimal | None]":
    return models.DecimalField(
        max_digits=15,
        decimal_places=places,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text=help_text,
    )


class ActionQuerySet(ScopedQuerySet["Action"]):
    def unfinished(self) -> Self:
        return self.filter(status__in=Action.UNFINISHED)

    def with_currency(self) -> Self:
        currency = Priorities.objects.filter(portfolio=models.OuterRef("structure__portfolio")).values(
            "currency"
        )
        return self.annotate(currency=Coalesce(models.Subquery(currency), models.Value("")))


class Action(Scoped):
    """A job on a structure."""

    class Priority(models.TextChoices):
        URGENT = "urgent"
        HIGH = "high"
        NORMAL = "normal"
        LOW = "low"

    class Progress(models.TextChoices):
        OPEN = "open"
        IN_PROGRESS = "in_progress", "In progress"
        DONE = "done"
        CANCELLED = "cancelled"

    class Unit(models.TextChoices):
        """As the work is ordered. A rate is per unit, so nothing here is ever converted."""

        EACH = "each", "each"
        METRE = "m", "m"
        SQUARE_METRE = "m2", "m²"
        CUBIC_METRE = "m3", "m³"
        FOOT = "ft", "ft"
        SQUARE_FOOT = "ft2", "ft²"
        CUBIC_YARD = "yd3", "yd³"
        HOUR = "h", "hours"

    UNFINISHED = (Progress.OPEN, Progress.IN_PROGRESS)
    MAX_COST = 10**13

    currency: str  # From `with_currency`.

    structure = models.ForeignKey(Structure, models.PROTECT, related_name="actions")
    defect = models.ForeignKey(Defect, models.PROTECT, null=True, blank=True, related_name="actions")
    title = models.CharField(max_length=200)
    owner = models.CharField(max_length=200, blank=True, help_text="A person, a team or a contractor.")
    priority = models.CharField(max_length=10, choices=Priority, default=Priority.NORMAL)
    due_on = models.DateField(null=True, blank=True)
    quantity = _amount(4)
    unit = models.CharField(max_length=10, choices=Unit, default=Unit.EACH)
    rate = _amount(4, "The cost of one unit.")
    cost_cents = models.BigIntegerField(null=True, editable=False)  # For the worklist to add up.
    status = models.CharField(max_length=20, choices=Progress, default=Progress.OPEN, db_index=True)
    notes = models.TextField(blank=True, max_length=5000)

    objects = ActionQuerySet.as_manager()  # type: ignore[misc]
    portfolio_path, archive_paths = through("structure", Structure)

    class Meta:
        ordering = [models.F("due_on").asc(nulls_last=True), "pk"]

    def __str__(self) -> str:
        return self.title

    def save(self, **options: Any) -> None:
        self.cost_cents = None if self.cost is None else int(100 * self.cost)
        super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("edit-action", args=[self.pk])

    @property
    def cost(self) -> Decimal | None:
        if self.quantity is None or self.rate is None:
            return None
        exact = min(abs(Decimal(self.quantity * self.rate)), Decimal(self.MAX_COST))
        return exact.quantize(Decimal("0.01"), ROUND_HALF_UP)

    @property
    def is_late(self) -> bool:
        return self.status in self.UNFINISHED and bool(self.due_on and self.due_on < timezone.localdate())

    def clean(self) -> None:
        if self.defect and self.defect.structure_id != self.structure_id:
            raise ValidationError("The defect belongs to another structure.")
        if self.rate is not None and self.quantity is None:
            raise ValidationError({"quantity": "A rate needs a quantity. For a lump sum, enter 1."})
        if (self.cost or 0) >= self.MAX_COST:
            raise ValidationError("Check the quantity and the rate: the cost is too large.")


class Priorities(models.Model):
    """What a portfolio's worklist counts, and what it has to spend."""

    portfolio = models.OneToOneField(Portfolio, models.CASCADE, primary_key=True, related_name="+")
    points = models.JSONField(default=dict, help_text="By factor, where they differ from the usual ones.")
    currency = models.CharField(max_length=10, blank=True, help_text="Such as $, € or KES.")
    budget = _amount(2)
    estimate_per_m2 = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(10**9)]
    )

    def __str__(self) -> str:
        return f"Priorities of {self.portfolio}"
