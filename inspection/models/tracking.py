"""Following defects over time: which photos show one surface, what changed, and what people ruled."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from assets.access import Scoped, through
from assets.models import Structure
from inspection.models.findings import Defect, Finding
from inspection.models.jobs import Job
from inspection.models.photos import Photo
from inspection.models.surveys import Survey


class Matching(Job):
    """A structure's one job of pairing and comparing photos. Any change queues it again."""

    task, queue = "inspection.tasks.match_photos", "analysis"
    changes_findings = False

    structure = models.OneToOneField(Structure, models.CASCADE, related_name="+")
    is_overtaken = models.BooleanField(default=False, help_text="Something changed while it ran.")
    settled = models.CharField(max_length=64, blank=True, help_text="A digest of the surveys and rules.")
    material = models.CharField(max_length=30, blank=True, help_text="Assumed for photos with no element.")
    is_summary_due = models.BooleanField(default=False, help_text="Left for a worker to write.")
    announced = models.JSONField(default=list, help_text="Survey and defect ids of the growth already told.")

    portfolio_path, archive_paths = through("structure", Structure)

    def __str__(self) -> str:
        return f"Matching of {self.structure}"


class Pair(Scoped):
    """Two photos that may show one surface. `first` has the lower id, whichever was taken first."""

    class Stage(models.TextChoices):
        WAITING = "waiting"
        ALIGNED = "aligned"
        REFUSED = "refused"
        PARTED = "parted", "Parted by a person"

    first = models.ForeignKey(Photo, models.PROTECT, related_name="+")
    second = models.ForeignKey(Photo, models.PROTECT, related_name="+")
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.WAITING)
    reason = models.TextField(blank=True, help_text="Why it was refused, or could not be compared.")
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    version = models.PositiveIntegerField(default=0)
    examined = models.CharField(max_length=64, blank=True, help_text="A digest of both photos' findings.")
    points = models.JSONField(default=list, help_text="Placed by a person: x, y in first, x, y in second.")
    links = models.JSONField(default=list, help_text="`ml.tracking.links.Link`, by finding id.")
    evidence = models.JSONField(default=dict, help_text="By finding id. None within one survey.")
    marks = models.JSONField(default=dict, help_text="By finding id, what the later photo adds to it.")
    alignment = models.JSONField(null=True)

    LARGE = ("links", "evidence", "marks", "alignment")

    portfolio_path = through("first", Photo)[0]
    archive_paths = (*through("first", Photo)[1], "second__archived_at", "second__survey__archived_at")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["first", "second"], name="paired_once")]

    def __str__(self) -> str:
        return f"{self.first} and {self.second}"

    @staticmethod
    def of(photo: Photo | int) -> models.Q:
        return models.Q(first=photo) | models.Q(second=photo)

    def other(self, photo: Photo) -> Photo:
        return self.second if self.first_id == photo.pk else self.first


class Kinship(models.Model):
    """A person's word that two findings are one defect, or are not. Rows are only added."""

    finding = models.ForeignKey(Finding, models.PROTECT, related_name="+")
    other = models.ForeignKey(Finding, models.PROTECT, related_name="+")
    is_same = models.BooleanField()
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.finding} is {'' if self.is_same else 'not '}{self.other}"


class ChangeStatus(models.TextChoices):
    NEW = "new"
    GROWN = "grown"
    UNCHANGED = "unchanged"
    REPAIRED = "repaired"
    NOT_SEEN = "not_seen", "Not seen"


class Ruling(models.Model):
    """A person's status for a finding's defect on one survey. Rows are only added; a blank withdraws."""

    survey = models.ForeignKey(Survey, models.PROTECT, related_name="+")
    finding = models.ForeignKey(Finding, models.PROTECT, related_name="+")
    status = models.CharField(max_length=10, choices=ChangeStatus, blank=True)
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.made_by} on {self.made_at.day} {self.made_at:%B %Y}"


class Change(Scoped):
    """Derived: what one survey showed of a defect, against an earlier one.

    `size` is a length for a crack, and otherwise an area. Pixels are the earlier photo's.
    """

    defect = models.ForeignKey(Defect, models.CASCADE, related_name="changes")
    survey = models.ForeignKey(Survey, models.CASCADE, related_name="changes")
    since = models.ForeignKey(Survey, models.CASCADE, related_name="+")
    status = models.CharField(
        max_length=10, choices=ChangeStatus, blank=True, help_text="Blank: seen again, but not comparable."
    )
    suggested = models.CharField(max_length=10, choices=ChangeStatus, blank=True)
    ruling = models.ForeignKey(Ruling, models.CASCADE, null=True, related_name="+")
    needs_confirming = models.BooleanField(default=False)
    pair = models.ForeignKey(Pair, models.CASCADE, null=True, related_name="+")
    finding = models.ForeignKey(
        Finding, models.CASCADE, related_name="+", help_text="The worst of its last sighting, then or before."
    )
    is_kept = models.BooleanField(default=False, help_text="It has no finding, and keeps its last state.")
    kept = models.JSONField(default=list, help_text="What stays in force: `inspection.rating.kept.Kept`.")
    size_change_px = models.FloatField(null=True)
    size_error_px = models.FloatField(null=True)
    width_change_px = models.FloatField(null=True)
    width_error_px = models.FloatField(null=True)
    mm_per_px = models.FloatField(null=True)

    GROWTH = models.Q(status__in=[ChangeStatus.NEW, ChangeStatus.GROWN], needs_confirming=False)
    MENDED = models.Q(status=ChangeStatus.REPAIRED, needs_confirming=False)

    portfolio_path, archive_paths = through("survey", Survey)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["survey", "defect"], name="changed_once")]
        indexes = [models.Index(fields=["survey", "status", "needs_confirming"], name="change_tallies")]

    def __str__(self) -> str:
        return f"{self.defect} in {self.survey}"

    def get_absolute_url(self) -> str:
        return f"{reverse('defect', args=[self.defect_id])}?survey={self.survey_id}"

    def in_mm(self, name: str) -> float | None:
        """One of the `_px` fields, in millimetres or, for an area, square millimetres."""
        value = getattr(self, f"{name}_px")
        if value is None or self.mm_per_px is None:
            return None
        return value * self.mm_per_px ** (1 if self.defect.kind == "crack" else 2)
