from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse

from assets.access import Scoped, through
from assets.models import Element, Units
from assets.units import unit_for
from inspection.models.surveys import Survey
from ml.scale import Scale
from ml.scale.scale import SOURCES


class Photo(Scoped):
    """An original, never changed. Rows with the same content share one stored file."""

    class Matching(models.IntegerChoices):
        NEW = 0
        PAIRED = 1
        DONE = 2

    survey = models.ForeignKey(Survey, models.PROTECT, related_name="photos")
    name = models.CharField(max_length=255)
    file = models.FileField()
    sha256 = models.CharField(max_length=64)
    width = models.PositiveIntegerField(help_text="Of the upright photo, in pixels.")
    height = models.PositiveIntegerField()
    # Text, because most cameras record no time zone, and a datetime column would have to invent one.
    taken_at = models.CharField(max_length=40, null=True)  # noqa: DJ001
    latitude = models.FloatField(null=True)
    longitude = models.FloatField(null=True)
    focal_length_px = models.FloatField(null=True)
    rough_distance_m = models.FloatField(null=True, help_text="Tells near from far, but gives no scale.")
    video = models.ForeignKey("inspection.Video", models.PROTECT, null=True, related_name="frames")
    video_time_s = models.FloatField(null=True, help_text="For a frame, from the start of its video.")
    element = models.ForeignKey(Element, models.PROTECT, null=True, blank=True)
    span = models.CharField(max_length=50, blank=True)
    face = models.CharField(max_length=50, blank=True)
    is_overview = models.BooleanField(
        default=False, help_text="It shows the setting, and is no evidence of condition."
    )
    # The current ones. Earlier calibrations and analyses stay, and point here.
    calibration = models.OneToOneField("Calibration", models.PROTECT, null=True, related_name="+")
    analysis = models.OneToOneField("inspection.Analysis", models.PROTECT, null=True, related_name="+")
    matching = models.PositiveSmallIntegerField(
        choices=Matching, default=Matching.NEW, db_index=True, help_text="With the structure's other photos."
    )
    was_matched = models.BooleanField(default=False)
    settled = models.CharField(max_length=24, blank=True, help_text="A digest of what its defects rest on.")
    is_rated = models.BooleanField(default=False, help_text="Its states and totals are up to date.")
    uploaded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    uploaded_at = models.DateTimeField(auto_now_add=True)
    archived_at = models.DateTimeField(null=True)

    portfolio_path, archive_paths = through("survey", Survey, archivable=True)

    class Meta:
        ordering = ["name", "pk"]
        constraints = [models.UniqueConstraint(fields=["survey", "sha256"], name="once_per_survey")]
        indexes = [
            models.Index(fields=["survey", "name", "id"], name="photos_in_order"),
            models.Index(fields=["survey"], condition=models.Q(is_rated=False), name="photos_to_rate"),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, **options: Any) -> None:
        self.is_rated = False
        if options.get("update_fields") is not None:
            options["update_fields"] = [*options["update_fields"], "is_rated"]
        super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("photo", args=[self.pk])

    @property
    def scale(self) -> Scale | None:
        return self.calibration.scale if self.calibration else None


class Calibration(models.Model):
    """One version of a photo's scale."""

    photo = models.ForeignKey(Photo, models.PROTECT, related_name="calibrations")
    mm_per_px = models.FloatField()
    source = models.CharField(max_length=20, choices=SOURCES)
    relative_error = models.FloatField()
    homography = models.JSONField(null=True)
    is_provisional = models.BooleanField(
        default=False, help_text="Given to many photos at once: a scale found in this one replaces it."
    )
    inherited_from = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.describe(Units.METRIC)

    def per_pixel(self, units: str) -> str:
        unit = unit_for("mm", units)
        return f"{self.mm_per_px / unit.size:.3g} {unit.symbol} per pixel"

    def describe(self, units: str) -> str:
        return f"{self.per_pixel(units)} ±{self.relative_error:.0%} ({SOURCES[self.source].lower()})"

    @property
    def scale(self) -> Scale:
        return Scale(self.mm_per_px, self.source, self.relative_error, self.homography)
