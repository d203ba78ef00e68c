"""What is known of a structure's condition: ratings on record, and its latest survey in brief."""

from django.conf import settings
from django.core.validators import MaxValueValidator
from django.db import models

from assets.access import Scoped, through
from assets.models.structures import Condition, Structure

COMPONENTS = ("deck", "superstructure", "substructure", "culvert")
GROWTH_YEARS = range(2000, 2063)


def _component() -> "models.PositiveSmallIntegerField[int | None, int | None]":
    return models.PositiveSmallIntegerField(null=True, blank=True, validators=[MaxValueValidator(9)])


class Rating(Scoped):
    """A structure's condition on one date, from the owner's register or from an engineer."""

    structure = models.ForeignKey(Structure, models.PROTECT, related_name="ratings")
    date = models.DateField(null=True, help_text="Null where the register gave none.")
    condition = models.CharField(max_length=10, choices=Condition)
    deck = _component()
    superstructure = _component()
    substructure = _component()
    culvert = _component()
    made_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, db_index=False, help_text="Null if imported."
    )
    reason = models.TextField(blank=True)

    portfolio_path, archive_paths = through("structure", Structure)

    class Meta:
        ordering = [models.F("date").desc(nulls_last=True), "-pk"]  # The first is the one in force.

    def __str__(self) -> str:
        return f"{self.get_condition_display()} on {self.date}"

    @property
    def components(self) -> list[int | None]:
        return [getattr(self, name) for name in COMPONENTS]

    @property
    def lowest(self) -> int | None:
        return min((each for each in self.components if each is not None), default=None)


class Status(models.TextChoices):
    """What a survey showed. This is a statement of fact, not a condition rating."""

    DEFECTS = "defects", "Defects found"
    INCOMPLETE = "incomplete", "Incomplete"
    CLEAR = "clear", "Nothing found"
    NOT_SURVEYED = "not_surveyed", "Not surveyed"


def year_bit(year: int) -> int:
    """Years before and after this range share its first and last bit."""
    return 1 << min(max(year, GROWTH_YEARS[0]), GROWTH_YEARS[-1]) - GROWTH_YEARS[0]


class ConditionSummary(models.Model):
    """A structure's latest survey in brief. `inspection` writes it and the map reads it."""

    structure = models.OneToOneField(Structure, models.CASCADE, primary_key=True, related_name="summary")
    status = models.CharField(max_length=20, choices=Status)
    surveyed_on = models.DateField()
    findings = models.PositiveIntegerField()
    max_width_mm = models.FloatField(null=True)
    description = models.TextField()
    suggested = models.CharField(max_length=10, choices=Condition, blank=True)
    worst_state = models.PositiveSmallIntegerField(default=0, help_text="Of any element; 0 if none has one.")
    inspected_on = models.DateField(null=True, help_text="Of the latest survey that counts as an inspection.")
    grown = models.PositiveIntegerField(default=0, help_text="New or grown defects, at or since that survey.")
    growth_years = models.BigIntegerField(default=0, help_text="The `year_bit` of each survey that had any.")

    def __str__(self) -> str:
        return self.description


class DefectKind(models.TextChoices):
    CRACK = "crack"
    CORROSION = "corrosion"
    SPALLING = "spalling"
    EXPOSED_REBAR = "exposed_rebar", "Exposed rebar"
    EFFLORESCENCE = "efflorescence"


class FindingCount(models.Model):
    """How many findings of one kind and condition state were seen at or since the last inspection."""

    structure = models.ForeignKey(Structure, models.CASCADE, related_name="finding_counts")
    kind = models.CharField(max_length=20, choices=DefectKind)
    state = models.PositiveSmallIntegerField(help_text="1 to 4, or 0 for those that have none.")
    count = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.count} of {self.kind} in state {self.state}"
