from dataclasses import fields
from functools import cache
from typing import Any, Self

from django.apps import apps
from django.conf import settings
from django.db import models
from django.db.models.functions import Coalesce
from django.urls import get_script_prefix, reverse

from assets.access import Scoped, ScopedQuerySet, through
from assets.models import Structure
from inspection.models.jobs import Analysis
from inspection.models.photos import Photo
from ml import finding as measured
from ml.kinds import Kind
from ml.scale import Scale

KINDS = [(kind.slug, kind.label) for kind in Kind]
LABEL_LETTERS = {"crack": "C", "corrosion": "R", "spalling": "S", "exposed_rebar": "X", "efflorescence": "E"}
GEOMETRY = ("outline", "centre_lines")  # Large: lists leave these out.
MILLIMETRES = tuple(measured.Millimetres.__annotations__)


@cache
def _defect_address(script_prefix: str) -> tuple[str, str, str]:
    """Split at the id. A page may link to a thousand defects, and `reverse` is slow."""
    return reverse("defect", args=[0]).rpartition("0")


class Defect(Scoped):
    """The physical thing. Findings are its sightings."""

    structure = models.ForeignKey(Structure, models.PROTECT, related_name="defects")
    kind = models.CharField(max_length=20, choices=KINDS)
    number = models.PositiveIntegerField()
    merged_into = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="+", help_text="What it joined, or proved to be."
    )

    is_due = models.BooleanField(default=False, help_text="To be settled again.")

    portfolio_path, archive_paths = through("structure", Structure)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["structure", "kind", "number"], name="one_label")]
        indexes = [
            models.Index(fields=["structure", "id"], condition=models.Q(is_due=True), name="defects_due")
        ]

    def __str__(self) -> str:
        return self.label

    def get_absolute_url(self) -> str:
        before, _, after = _defect_address(get_script_prefix())
        return f"{before}{self.pk}{after}"

    @staticmethod
    def family(defect: "Defect") -> models.Q:
        """Rows of the defect, or of one that was merged into it."""
        members = Defect.objects.filter(models.Q(pk=defect.pk) | models.Q(merged_into=defect.pk))
        return models.Q(defect__in=members.values("pk"))

    @property
    def current(self) -> "Defect":
        return self.merged_into or self

    @property
    def label(self) -> str:
        return f"{LABEL_LETTERS[self.kind]}-{self.number:03}"


class Verdict(models.TextChoices):
    UNREVIEWED = "unreviewed", "Not reviewed"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


class FindingQuerySet(ScopedQuerySet["Finding"]):
    def standing(self) -> Self:
        """What counts towards totals and reports."""
        return self.live().exclude(verdict=Verdict.REJECTED)

    def of_defect(self, defect: Defect) -> Self:
        return self.filter(Defect.family(defect))

    def for_lists(self) -> Self:
        # Joined, the states' reasons would be carried through the sorting of every row.
        states = apps.get_model("inspection.FindingState").objects.select_related("override__made_by")
        rows = self.select_related("defect", "photo").defer(*GEOMETRY)
        return rows.prefetch_related(models.Prefetch("rated", states))

    def widest_first(self) -> Self:
        by_size = (
            size.desc(nulls_last=True)
            for size in (Coalesce("gauge_mm", "max_width_mm"), models.F("max_width_px"), models.F("area_mm2"))
        )
        return self.order_by(*by_size, "-area_px", "pk")


class Finding(Scoped):
    """One instance in one photo. `ml.finding.Finding` explains the measurements."""

    class Origin(models.TextChoices):
        MODEL = "model"
        PERSON = "person"

    photo = models.ForeignKey(Photo, models.PROTECT, related_name="findings")
    analysis = models.ForeignKey(Analysis, models.PROTECT, null=True)
    defect = models.ForeignKey(Defect, models.PROTECT, related_name="findings")
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.MODEL)
    verdict = models.CharField(
        max_length=10, choices=Verdict, default=Verdict.UNREVIEWED, help_text="That of the latest decision."
    )
    kind = models.CharField(max_length=20, choices=KINDS)
    confidence = models.FloatField(null=True)
    box = models.JSONField()
    area_px = models.PositiveBigIntegerField()
    length_px = models.FloatField(null=True)
    mean_width_px = models.FloatField(null=True)
    max_width_px = models.FloatField(null=True)
    max_width_at = models.JSONField(null=True)
    width_error_px = models.FloatField(null=True)
    orientation_deg = models.FloatField(null=True)
    spacing_px = models.FloatField(null=True)
    branches = models.PositiveIntegerField(null=True)
    # Derived from the photo's calibration by `rescale`, and stored so that lists can sort by them.
    area_mm2 = models.FloatField(null=True)
    length_mm = models.FloatField(null=True)
    mean_width_mm = models.FloatField(null=True)
    max_width_mm = models.FloatField(null=True)
    width_error_mm = models.FloatField(null=True)
    spacing_mm = models.FloatField(null=True)
    # What an inspector measured or judged on site. Each sets the state in place of the photo's measurements.
    gauge_mm = models.FloatField(null=True, help_text="A crack's width.")
    taped_mm = models.FloatField(null=True, help_text="A spall's size across.")
    judged_state = models.PositiveSmallIntegerField(null=True)
    suggested_kind = models.CharField(
        max_length=20, blank=True, help_text="The model's, if a person changed it."
    )
    is_reshaped = models.BooleanField(default=False)
    repeated = models.FloatField(
        default=0, help_text="The share of it that another photo of the survey counts instead."
    )
    version = models.PositiveIntegerField(
        default=0, help_text="Send it with an edit, to be told of a conflict."
    )
    # Merged into another, drawn and undone, or replaced by a later analysis.
    archived_at = models.DateTimeField(null=True)
    # Last, so that SQLite reaches the other columns without reading past these.
    outline = models.JSONField()
    centre_lines = models.JSONField()

    objects = FindingQuerySet.as_manager()  # type: ignore[misc]
    portfolio_path, archive_paths = through("photo", Photo, archivable=True)

    class Meta:
        ordering = ["pk"]
        indexes = [
            # A survey's findings are counted and sorted from this alone, without the rows that hold geometry.
            models.Index(
                fields=[
                    *("photo", "id", "archived_at", "verdict", "kind", "defect", "confidence"),
                    *("gauge_mm", "max_width_mm", "max_width_px", "area_mm2", "area_px"),
                ],
                name="finding_sizes",
            ),
            models.Index(fields=["gauge_mm"], condition=models.Q(gauge_mm__isnull=False), name="gauged"),
        ]

    def __str__(self) -> str:
        return f"{self.defect} in {self.photo}"

    def get_absolute_url(self) -> str:
        return f"{self.photo.get_absolute_url()}#finding-{self.pk}"

    @property
    def is_box(self) -> bool:
        """A crack that a detector only boxed: it has no length or width."""
        return self.kind == "crack" and self.length_px is None

    def in_pixels(self) -> measured.Finding:
        values: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(measured.Finding)}
        values["kind"] = Kind[self.kind.upper()]
        return measured.Finding(**values)

    def rescale(self, scale: Scale | None) -> None:
        for name, value in self.in_pixels().millimetres(scale).items():
            setattr(self, name, value)


class Decision(models.Model):
    """What a person said of a finding. Rows are only ever added."""

    finding = models.ForeignKey(Finding, models.PROTECT, related_name="decisions")
    verdict = models.CharField(max_length=10, choices=Verdict)
    edit = models.ForeignKey(
        "Edit", models.PROTECT, null=True, related_name="+", help_text="If undone, so is this."
    )
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT)
    made_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.made_by} marked {self.finding} as {self.verdict}"
