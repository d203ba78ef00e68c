from typing import Self

from django.conf import settings
from django.db import models

from assets.access import Scoped, ScopedQuerySet, through
from inspection.models.jobs import Job, State
from inspection.models.surveys import Survey
from ml.video.tracks import Fix


class Track(Scoped):
    """A drone's record of where it was while it filmed."""

    survey = models.ForeignKey(Survey, models.PROTECT, related_name="tracks")
    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    duration_s = models.FloatField()
    points = models.JSONField()

    portfolio_path, archive_paths = through("survey", Survey)

    class Meta:
        ordering = ["name", "pk"]
        constraints = [models.UniqueConstraint(fields=["survey", "name", "sha256"], name="track_once")]

    def __str__(self) -> str:
        return self.name

    @property
    def fixes(self) -> list[Fix]:
        return [Fix(*point) for point in self.points]


class VideoQuerySet(ScopedQuerySet["Video"]):
    def unread(self) -> Self:
        """Those that may show something that no photo does yet."""
        return self.filter(archived_at=None).exclude(state=State.DONE)


class Video(Job):
    """A video, and the job of taking frames from it. Until all of it has arrived, it counts as failed."""

    task, queue = "inspection.tasks.take_frames", "videos"

    survey = models.ForeignKey(Survey, models.PROTECT, related_name="videos")
    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    received = models.PositiveBigIntegerField(default=0, help_text="Bytes. The next part starts here.")
    duration_s = models.FloatField(null=True)
    read_s = models.FloatField(default=0, help_text="How far the worker has come.")
    mm_per_px = models.FloatField(null=True, help_text="For every frame.")
    track = models.OneToOneField(Track, models.PROTECT, null=True, related_name="video")
    uploaded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    archived_at = models.DateTimeField(null=True)
    bookmark = models.JSONField(null=True)

    objects = VideoQuerySet.as_manager()  # type: ignore[misc]
    portfolio_path, archive_paths = through("survey", Survey, archivable=True)

    class Meta:
        ordering = ["name", "pk"]
        constraints = [models.UniqueConstraint(fields=["survey", "sha256", "size"], name="video_once")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_whole(self) -> bool:
        return self.received == self.size
