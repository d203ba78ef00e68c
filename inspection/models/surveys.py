from datetime import date, timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from assets.access import Scoped, through
from assets.models import Structure


def validate_survey_date(day: date) -> None:
    if not date(1900, 1, 1) <= day <= timezone.localdate() + timedelta(days=366):
        raise ValidationError("Check the year: it must be from 1900 to a year from now.")


class Survey(Scoped):
    """One visit to a structure."""

    class Stage(models.TextChoices):
        DRAFT = "draft"
        IN_REVIEW = "in_review", "In review"
        SIGNED = "signed"

    class Surface(models.TextChoices):
        DRY = "dry"
        DAMP = "damp"
        WET = "wet"

    structure = models.ForeignKey(Structure, models.PROTECT, related_name="surveys")
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.DRAFT, editable=False)
    revision = models.PositiveIntegerField(default=1, editable=False)
    revision_reason = models.TextField(blank=True, editable=False, help_text="Why it was opened again.")
    submitted_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, editable=False, related_name="+"
    )
    date = models.DateField(default=timezone.localdate, validators=[validate_survey_date])
    title = models.CharField(max_length=200, blank=True, help_text="Optional, such as Routine inspection.")
    is_inspection = models.BooleanField(
        "counts as an inspection",
        default=True,
        help_text="Clear this for a spot visit, which does not move the next due date.",
    )
    temperature_c = models.FloatField(
        "temperature",
        null=True,
        blank=True,
        validators=[MinValueValidator(-60), MaxValueValidator(70)],
        help_text="Cracks open in the cold.",
    )
    surface = models.CharField(
        max_length=10, choices=Surface, blank=True, help_text="Cracks look wider when wet."
    )
    weather = models.CharField(max_length=100, blank=True, help_text="Optional, such as Overcast after rain.")
    # The day from which its structure's summary is out of date even if nothing else changes.
    refresh_on = models.DateField(null=True, editable=False, db_index=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, editable=False)
    archived_at = models.DateTimeField(null=True, editable=False)

    portfolio_path, archive_paths = through("structure", Structure, archivable=True)

    class Meta:
        ordering = ["-date", "-pk"]

    def __str__(self) -> str:
        return f"{self.title or 'Survey'}, {self.date.day} {self.date:%B %Y}"

    def get_absolute_url(self) -> str:
        return reverse("survey", args=[self.pk])

    @property
    def is_signed(self) -> bool:
        return self.stage == self.Stage.SIGNED


class RejectedFile(Scoped):
    """An upload that was not a readable photo, kept by name so that the gap stays visible."""

    survey = models.ForeignKey(Survey, models.PROTECT, related_name="rejected_files")
    name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField(default=0)
    sha256 = models.CharField(max_length=64)
    reason = models.TextField()

    portfolio_path, archive_paths = through("survey", Survey)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["survey", "name", "sha256"], name="rejected_once")]

    def __str__(self) -> str:
        return self.name
