"""Condition states: what people entered, and what `inspection.rating` derives from it."""

from django.conf import settings
from django.db import models

from assets.models import Element, Material, Portfolio
from inspection.models.findings import KINDS, Finding
from inspection.models.photos import Photo
from inspection.models.surveys import Survey


class ConditionState(models.IntegerChoices):
    GOOD = 1
    FAIR = 2
    POOR = 3
    SEVERE = 4


class RuleSet(models.Model):
    """How a portfolio's rules differ from the shipped ones. Rows are only added; the last is in force."""

    portfolio = models.ForeignKey(Portfolio, models.PROTECT, related_name="+")
    edits = models.JSONField(help_text="By rule, its changed values and source.")
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Rules of {self.portfolio}"


class Override(models.Model):
    """An engineer's state for a finding. Rows are only added; one with no state withdraws the last."""

    finding = models.ForeignKey(Finding, models.PROTECT, related_name="overrides")
    state = models.PositiveSmallIntegerField(choices=ConditionState, null=True)
    reason = models.TextField(blank=True)
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        action = f"Set to state {self.state}" if self.state else "Withdrawn"
        day = f"{self.made_at.day} {self.made_at:%B %Y, %H:%M} UTC"
        return f"{action} by {self.made_by} on {day}" + (f": {self.reason}" if self.reason else ".")


class Quantities(models.Model):
    """How much of an element a person found in each state on one survey, in metric units."""

    survey = models.ForeignKey(Survey, models.PROTECT, related_name="quantities")
    element = models.ForeignKey(Element, models.PROTECT, related_name="+")
    state_1 = models.FloatField()
    state_2 = models.FloatField()
    state_3 = models.FloatField()
    state_4 = models.FloatField()
    # The element's when this was entered, so that editing the element cannot rewrite a past survey.
    total = models.FloatField()
    unit = models.CharField(max_length=10, choices=Element.Unit)
    version = models.PositiveIntegerField()
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    made_at = models.DateTimeField(auto_now=True)

    ANY = (
        models.Q(state_1__gt=0) | models.Q(state_2__gt=0) | models.Q(state_3__gt=0) | models.Q(state_4__gt=0)
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["survey", "element"], name="one_row_per_element")]

    def __str__(self) -> str:
        return f"{self.element} in {self.survey}"

    @property
    def states(self) -> list[float]:
        return [self.state_1, self.state_2, self.state_3, self.state_4]

    @property
    def worst(self) -> int:
        """0 if none of it was inspected."""
        return max((state for state, amount in enumerate(self.states, 1) if amount), default=0)

    @property
    def worst_share(self) -> float:
        return round(self.states[self.worst - 1] / self.total, 9)

    @property
    def inspected_share(self) -> float:
        return min(1, round(sum(self.states) / self.total, 9))

    def fits(self, element: Element) -> bool:
        return (self.total, self.unit) == (element.quantity, element.unit)


class FindingState(models.Model):
    """Derived: the state of a finding that stands. A table of its own is quick to count and rewrite."""

    finding = models.OneToOneField(Finding, models.CASCADE, primary_key=True, related_name="rated")
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=20, choices=KINDS)
    state = models.PositiveSmallIntegerField(null=True, help_text="The override's, or else `worst`.")
    best = models.PositiveSmallIntegerField(null=True, help_text="By the rule, at one end of the error.")
    worst = models.PositiveSmallIntegerField(null=True, help_text="And at the other.")
    override = models.ForeignKey(Override, models.CASCADE, null=True, related_name="+")
    rule = models.TextField(blank=True)
    source = models.TextField(blank=True)
    reason = models.TextField(help_text="With lengths that `inspection.rating.wording` puts into units.")
    assumed = models.CharField(max_length=30, choices=Material, blank=True)

    def __str__(self) -> str:
        return f"State of {self.finding}"


class Doubt(models.TextChoices):
    """Why a photo cannot show that a surface is in state 1."""

    UNANALYSED = "unanalysed", "with no analysis"
    UNUSABLE = "unusable", "too poor to use"
    NO_RULE = "no_rule", "of a material that no rule covers"
    NO_SCALE = "no_scale", "with no scale"
    COARSE = "coarse", "too coarse for the crack limit"


class PhotoState(models.Model):
    """Derived: what a photo adds to its element's rating."""

    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True, related_name="rated")
    material = models.CharField(max_length=30, blank=True, help_text="Rated as.")
    doubt = models.CharField(max_length=20, choices=Doubt, blank=True)
    extents = models.JSONField(help_text="For m2 and m, how much its findings cover in each state.")
    extents_of = models.JSONField(help_text="What those were worked out from, which is slow.")
    unmeasured = models.PositiveIntegerField(help_text="Findings left out of those: no state, or no size.")

    def __str__(self) -> str:
        return f"State of {self.photo}"
