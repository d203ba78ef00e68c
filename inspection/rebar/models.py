from datetime import date, timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from assets.access import Scoped, through
from assets.models import Element
from inspection.models import Job, Photo
from ml.rebar.scales import MAX_FACE_HEIGHT_MM
from ml.rebar.section import Figures
from ml.rebar.steel import Grade, Size
from ml.scale import Scale

MAX_POSITION_MM = 100_000


def validate_past_date(day: date) -> None:
    if not date(1900, 1, 1) <= day <= timezone.localdate() + timedelta(days=1):  # The server is on UTC.
        raise ValidationError("Enter a date from 1900 to today.")


def _between(least: float, most: float, unit: str) -> list[MinValueValidator | MaxValueValidator]:
    message = f"Enter from {least:,g} to {most:,g}{unit}.".replace("%", "%%")  # Django formats it again.
    return [MinValueValidator(least, message), MaxValueValidator(most, message)]


class Specimen(Scoped):
    """A length of bar that was taken from an element and cut into slices."""

    element = models.ForeignKey(Element, models.PROTECT, related_name="+")
    name = models.CharField(max_length=100)
    taken_on = models.DateField(default=timezone.localdate, validators=[validate_past_date])
    size = models.CharField(
        "nominal size", max_length=40, help_text="A diameter, such as 16 mm, or a US bar number, such as #5."
    )
    grade = models.CharField(
        "steel grade",
        max_length=40,
        blank=True,
        help_text="For the yield force. Such as B500B, Grade 60, 460 MPa or 60 ksi.",
    )
    spacing_mm = models.FloatField(
        null=True,
        blank=True,
        validators=_between(0.1, 10_000, " mm"),
        help_text="A cut with no position of its own lies this far after the one before it.",
    )
    face_height_mm = models.FloatField(
        null=True,
        blank=True,
        validators=_between(0, MAX_FACE_HEIGHT_MM, " mm"),
        help_text="If the cut faces stand above the marker or the ruler, they look larger than they are.",
    )
    mass_loss_percent = models.FloatField(
        null=True,
        blank=True,
        validators=_between(-15, 100, "%"),
        help_text="By weighing the cleaned bar. It is shown beside the mean loss, and rates nothing.",
    )
    notes = models.TextField(blank=True, max_length=5000)
    repaired_on = models.DateField(
        null=True,
        blank=True,
        validators=[validate_past_date],
        help_text="From this day the loss no longer counts against the element. An engineer sets it.",
    )
    version = models.PositiveIntegerField(default=0)
    archived_at = models.DateTimeField(null=True, editable=False)

    portfolio_path, archive_paths = through("element", Element, archivable=True)

    class Meta:
        ordering = ["-taken_on", "name", "pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("specimen", args=[self.pk])

    @property
    def nominal(self) -> Size:
        return Size.parse(self.size)

    @property
    def steel(self) -> Grade | None:
        return Grade.parse(self.grade) if self.grade else None


class Picture(Job):
    """A photo of one cut end or a scan of several, and the work of finding them."""

    task, queue = "inspection.rebar.tasks.find_ends", "analysis"
    changes_findings = False

    specimen = models.ForeignKey(Specimen, models.PROTECT, related_name="pictures")
    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    width = models.PositiveIntegerField(default=0, help_text="Upright, in pixels. 0 if it could not be read.")
    height = models.PositiveIntegerField(default=0)
    focal_length_px = models.FloatField(null=True)
    stated_dpi = models.PositiveIntegerField(null=True, help_text="It gives no scale until it is confirmed.")
    position_mm = models.FloatField(null=True, help_text="Given with the upload, for its first cut.")
    marker_fields = models.JSONField(null=True)
    scale_fields = models.JSONField(null=True)
    is_scale_chosen = models.BooleanField(default=False, help_text="By a person, so no marker replaces it.")
    model = models.CharField(max_length=200, blank=True)
    note = models.TextField(blank=True, help_text="What was seen in it and left out.")
    archived_at = models.DateTimeField(null=True)

    portfolio_path, archive_paths = through("specimen", Specimen, archivable=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["specimen", "sha256"], name="once_per_specimen")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("specimen-picture", args=[self.pk])

    @property
    def structure_id(self) -> int:
        return self.specimen.element.structure_id

    @property
    def scale(self) -> Scale | None:
        return Scale(**self.scale_fields) if self.scale_fields else None

    @property
    def marker(self) -> Scale | None:
        return Scale(**self.marker_fields) if self.marker_fields else None

    @property
    def as_photo(self) -> Photo:
        """Unsaved. Its original, copies and tiles are stored as a survey's photo's are."""
        return Photo(name=self.name, sha256=self.sha256, width=self.width, height=self.height)


class Section(Scoped):
    """One cut end in a picture."""

    picture = models.ForeignKey(Picture, models.PROTECT, related_name="sections")
    order = models.PositiveIntegerField(default=0, help_text="In its picture, row by row.")
    position_mm = models.FloatField(
        null=True, blank=True, validators=_between(-MAX_POSITION_MM, MAX_POSITION_MM, " mm")
    )
    found = models.JSONField(null=True, help_text="The network's `End`. Null if a person added the cut.")
    drawn = models.JSONField(null=True, help_text="A person's outline, which outlives any new search.")
    drawn_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    # These follow from the outline, the scale and the nominal size.
    area_px = models.FloatField(null=True)
    area_mm2 = models.FloatField(null=True)
    area_error_mm2 = models.FloatField(null=True)
    figure_fields = models.JSONField(null=True)
    problem = models.TextField(blank=True, help_text="Why it has no figures.")
    version = models.PositiveIntegerField(default=0, help_text="Counts the changes to its outline.")
    archived_at = models.DateTimeField(null=True)

    portfolio_path, archive_paths = through("picture", Picture, archivable=True)

    class Meta:
        ordering = ["picture", "order", "pk"]

    def __str__(self) -> str:
        return f"end {self.order + 1} of {self.picture}"

    def get_absolute_url(self) -> str:
        return f"{reverse('specimen-picture', args=[self.picture_id])}#cut-{self.pk}"

    @property
    def outline(self) -> list[list[list[float]]]:
        return self.drawn or (self.found or {})["outline"]

    @property
    def figures(self) -> Figures | None:
        return Figures(**self.figure_fields) if self.figure_fields else None


class Entry(models.Model):
    """One line of a specimen's history. Rows are only added."""

    specimen = models.ForeignKey(Specimen, models.PROTECT, related_name="history")
    text = models.TextField()
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.text
