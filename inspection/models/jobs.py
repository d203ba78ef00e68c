"""Work for a worker. These rows are the truth about it; a queue message is only a nudge."""

from datetime import timedelta
from typing import Any, ClassVar

from django.db import models
from django.utils import timezone

from assets.access import Scoped, through
from inspection.models.photos import Photo
from inspection.models.surveys import Survey
from ml.quality import Quality

LOST_AFTER = timedelta(seconds=30)  # Without a heartbeat.


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class Job(Scoped):
    task: ClassVar[str]
    queue: ClassVar[str]
    changes_findings: ClassVar[bool] = True
    survey: Any

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    reason = models.TextField(blank=True, help_text="Why it failed.")
    attempts = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    nudged_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        abstract = True

    @classmethod
    def is_being_worked(cls) -> bool:
        """Whether some worker has lately had a job of this kind in hand."""
        return cls.objects.filter(heartbeat_at__gte=timezone.now() - LOST_AFTER).exists()

    @property
    def structure_id(self) -> int:
        return self.survey.structure_id

    @property
    def is_waiting(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)


class Analysis(Job):
    """One run of one version of the models on one photo."""

    task, queue = "inspection.tasks.analyse_photo", "analysis"

    photo = models.ForeignKey(Photo, models.PROTECT, related_name="analyses")
    model = models.CharField(max_length=200, blank=True)
    looked_for = models.JSONField(default=list)
    usable = models.BooleanField(null=True)
    quality_fields = models.JSONField(null=True)
    found_scale = models.JSONField(null=True, help_text="From a marker sheet or the photo's own tags.")

    portfolio_path, archive_paths = through("photo", Photo)

    def __str__(self) -> str:
        return f"Analysis of {self.photo}"

    @property
    def survey(self) -> Survey:
        return self.photo.survey

    @property
    def quality(self) -> Quality | None:
        return Quality(**self.quality_fields) if self.quality_fields else None

    @property
    def problem(self) -> str:
        """Why this photo cannot vouch for what it shows, if it is past waiting."""
        return self.quality.advice if self.quality else self.reason


class Report(Job):
    """A PDF of a survey as it stood when asked for. `content` pins its findings and scales."""

    task, queue = "inspection.tasks.build_report", "reports"

    survey = models.ForeignKey(Survey, models.PROTECT, related_name="reports")
    content = models.JSONField()
    content_sha256 = models.CharField(max_length=64)
    file = models.FileField(blank=True)
    sha256 = models.CharField(max_length=64, blank=True)

    portfolio_path, archive_paths = through("survey", Survey)

    def __str__(self) -> str:
        return f"Report on {self.survey}"
