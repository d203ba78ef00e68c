"""What people add to a survey as they review it, and the record of who did what."""

from django.conf import settings
from django.db import models

from assets.access import Scoped, through
from assets.models import Element
from inspection.models.findings import Finding
from inspection.models.photos import Photo
from inspection.models.ratings import ConditionState
from inspection.models.surveys import Survey


class Event(Scoped):
    """One line of a survey's history. Rows are only added."""

    survey = models.ForeignKey(Survey, models.PROTECT, related_name="events")
    photo = models.ForeignKey(Photo, models.PROTECT, null=True, related_name="+")
    text = models.TextField()
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    portfolio_path, archive_paths = through("survey", Survey)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.text


class Edit(Scoped):
    """A change to some findings, with what it takes to undo it."""

    survey = models.ForeignKey(Survey, models.PROTECT, related_name="+")
    key = models.UUIDField(null=True, help_text="The sender's own, so that a repeated request is done once.")
    text = models.TextField()
    before = models.JSONField(help_text="By finding id, the fields that it changed, as they were.")
    is_undone = models.BooleanField(default=False)
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    findings = models.ManyToManyField(Finding, related_name="edits")

    portfolio_path, archive_paths = through("survey", Survey)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "made_by"], name="edit_once")]

    def __str__(self) -> str:
        return self.text


class Comment(models.Model):
    finding = models.ForeignKey(Finding, models.PROTECT, related_name="comments")
    text = models.TextField()
    edit = models.OneToOneField(
        Edit, models.PROTECT, related_name="+", help_text="Undoing it withdraws this."
    )
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text


class Observation(Scoped):
    """What an inspector records that no photo analysis could: a hollow sound, a seized bearing, a gap."""

    class Subject(models.TextChoices):
        DELAMINATION = "delamination"
        BEARING = "bearing"
        JOINT = "joint"
        SCOUR = "scour"
        DRAINAGE = "drainage"
        OTHER = "other", "Other defect"
        NOT_REACHED = "not_reached", "Area not reached"

    survey = models.ForeignKey(Survey, models.PROTECT, related_name="observations")
    subject = models.CharField(max_length=20, choices=Subject)
    element = models.ForeignKey(Element, models.PROTECT, null=True, blank=True, related_name="+")
    photo = models.ForeignKey(Photo, models.PROTECT, null=True, blank=True, related_name="+")
    text = models.TextField(max_length=5000)
    state = models.PositiveSmallIntegerField(
        choices=ConditionState, null=True, blank=True, help_text="By the inspector's judgement."
    )
    is_critical = models.BooleanField(
        default=False, help_text="The portfolio's engineers are alerted at once."
    )
    acknowledged_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, editable=False, related_name="+"
    )
    version = models.PositiveIntegerField(default=0)
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, editable=False, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)
    archived_at = models.DateTimeField(null=True, editable=False)

    OF_DEFECT = models.Q(is_critical=True) | ~(models.Q(subject="not_reached") | models.Q(state=1))

    portfolio_path, archive_paths = through("survey", Survey, archivable=True)

    class Meta:
        ordering = ["-is_critical", "pk"]
        indexes = [
            models.Index(
                fields=["survey"], condition=models.Q(is_critical=True, acknowledged_by=None), name="alerts"
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_subject_display()}: {self.text}"
