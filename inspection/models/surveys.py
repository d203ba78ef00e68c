from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from assets.access import Scoped, through
from assets.models import Structure


class Survey(Scoped):
    """One visit to a structure."""

    structure = models.ForeignKey(Structure, models.PROTECT, related_name="surveys")
    date = models.DateField(default=timezone.localdate)
    title = models.CharField(max_length=200, blank=True, help_text="Optional, such as Routine inspection.")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, editable=False)
    archived_at = models.DateTimeField(null=True, editable=False)

    portfolio_path, archive_paths = through("structure", Structure, archivable=True)

    class Meta:
        ordering = ["-date", "-pk"]

    def __str__(self) -> str:
        return f"{self.title or 'Survey'}, {self.date.day} {self.date:%B %Y}"

    def get_absolute_url(self) -> str:
        return reverse("survey", args=[self.pk])


class RejectedFile(Scoped):
    """An upload that was not a readable photo, kept by name so that the gap stays visible."""

    survey = models.ForeignKey(Survey, models.PROTECT, related_name="rejected_files")
    name = models.CharField(max_length=255)
    reason = models.TextField()

    portfolio_path, archive_paths = through("survey", Survey)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["survey", "name"], name="one_rejection_per_name")]

    def __str__(self) -> str:
        return self.name
