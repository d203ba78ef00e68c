"""A portfolio's own models, which of them it uses, and the jobs that make and apply them."""

import uuid

from django.conf import settings
from django.db import models
from django.urls import reverse

from assets.access import Scoped
from assets.models import Portfolio
from inspection.models import Job, Photo


class Task(models.TextChoices):
    """What a model is for, as `ml.model.task_in` names it."""

    CRACKS = "cracks"
    AREAS = "areas", "Corrosion and spalling"
    REBAR = "rebar", "Rebar ends"
    PAVEMENT = "pavement", "Road surface"


PHOTO_TASKS = (Task.CRACKS, Task.AREAS)


class PortfolioJob(Job):
    portfolio = models.ForeignKey(Portfolio, models.PROTECT, related_name="+")
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")

    structure_id = None  # type: ignore[assignment]
    portfolio_path = "portfolio"

    class Meta:
        abstract = True


class TrainedModel(PortfolioJob):
    """A registered model, and the job of trying it. It can be chosen once that is done."""

    task, queue = "inspection.learning.tasks.try_model", "analysis"

    finds = models.CharField(max_length=10, choices=Task)
    network = models.CharField(max_length=60)
    version = models.CharField(max_length=60, help_text="Findings and reports name the model by this.")
    name = models.CharField(max_length=100, blank=True)
    sha256 = models.CharField(max_length=64, help_text="Of its files' names and hashes.")
    note = models.TextField(blank=True, help_text="What was odd when it was tried.")
    archived_at = models.DateTimeField(null=True)

    archive_paths = ("archived_at",)

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["portfolio", "version"], name="version_once")]

    def __str__(self) -> str:
        return f"{self.name} ({self.version})" if self.name else self.version


class ModelFile(models.Model):
    model = models.ForeignKey(TrainedModel, models.PROTECT, related_name="files")
    name = models.CharField(max_length=40)
    file = models.FileField()
    sha256 = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.name


class Choice(Scoped):
    """From here on, a portfolio uses this model for a task. Rows are only added."""

    portfolio = models.ForeignKey(Portfolio, models.PROTECT, related_name="+")
    finds = models.CharField(max_length=10, choices=Task)
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True, related_name="+")
    is_rollback = models.BooleanField(default=False)
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    portfolio_path = "portfolio"

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        verb = "Rolled back to" if self.is_rollback else "Promoted"
        return f"{verb} {self.model or 'the shipped model'} for {Task(self.finds).label.lower()}"


class FineTuning(PortfolioJob):
    """Training a model further on the portfolio's reviews, and comparing the result with the one in use."""

    task, queue = "inspection.learning.tasks.fine_tune", "training"

    finds = models.CharField(max_length=10, choices=Task)
    key = models.UUIDField(default=uuid.uuid4, help_text="Names its working files.")
    # For both, no row means the shipped model.
    start = models.ForeignKey(TrainedModel, models.PROTECT, null=True, related_name="+")
    old = models.ForeignKey(TrainedModel, models.PROTECT, null=True, related_name="+")
    new = models.ForeignKey(TrainedModel, models.PROTECT, null=True, related_name="fine_tunings")
    start_version = models.CharField(max_length=60)
    old_version = models.CharField(max_length=60)
    steps = models.PositiveIntegerField()
    losses = models.JSONField(default=list, help_text="One for each step so far.")
    figures = models.JSONField(null=True, help_text="By kind, for the old model and the new.")
    seconds = models.FloatField(default=0, help_text="That workers have spent on it.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Fine-tuning {self.pk}: {Task(self.finds).label.lower()}"

    def get_absolute_url(self) -> str:
        return reverse("fine-tuning", args=[self.pk])


class Example(models.Model):
    """A photo that a fine-tuning learns from or is judged on."""

    run = models.ForeignKey(FineTuning, models.PROTECT, related_name="examples")
    photo = models.ForeignKey(Photo, models.PROTECT, related_name="+")
    is_kept_out = models.BooleanField()
    overlay = models.FileField(blank=True)
    gain = models.FloatField(
        null=True, help_text="The new model's overlap with the marks, less the old one's."
    )
    counts = models.JSONField(null=True, help_text="By model and kind, how its findings meet the marks.")
    marks = models.JSONField(help_text="What reviewers had said of it when the fine-tuning was asked for.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.photo} in {self.run}"


class Reanalysis(PortfolioJob):
    """Queuing the photos of unsigned surveys that another model analysed."""

    task, queue = "inspection.learning.tasks.reanalyse", "analysis"

    queued = models.PositiveIntegerField(default=0, help_text="Photos so far.")
    last_survey = models.PositiveBigIntegerField(default=0, help_text="The id that it has come to.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"New analysis of {self.portfolio}"
