from django.conf import settings
from django.db import models

from assets.models import Element
from inspection.models.jobs import Report
from inspection.models.surveys import Survey


class Signature(models.Model):
    """An engineer's signing of one revision of a survey. Rows are only added."""

    ELEMENT_FIELDS = ("id", "structure_id", "name", "material", "quantity", "unit")

    survey = models.ForeignKey(Survey, models.PROTECT, related_name="signatures")
    revision = models.PositiveIntegerField()
    reason = models.TextField(blank=True, help_text="Why this revision was started.")
    report = models.OneToOneField(Report, models.PROTECT, related_name="signature")
    content_sha256 = models.CharField(max_length=64, help_text="Of what the engineer was shown.")
    signed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    signed_at = models.DateTimeField()
    name = models.CharField(max_length=200)
    qualification = models.CharField(max_length=200, blank=True)
    remarks = models.TextField(blank=True)
    # What the survey depends on but does not own, as it was on that day.
    rule_edits = models.JSONField()
    element_fields = models.JSONField()
    kept = models.JSONField(default=list, help_text="Earlier surveys' defects that it did not see.")
    records = models.JSONField(help_text="The rows of its exports.")

    class Meta:
        ordering = ["revision"]
        constraints = [models.UniqueConstraint(fields=["survey", "revision"], name="signed_once")]

    def __str__(self) -> str:
        return f"Revision {self.revision} of {self.survey}"

    @classmethod
    def of_survey(cls, survey: Survey) -> "models.QuerySet[Signature]":
        """Oldest first, each with its report, and without their large columns."""
        rows = cls.objects.filter(survey=survey).select_related("report", "signed_by")
        return rows.defer("records", "report__content")

    @classmethod
    def in_force(cls, survey: Survey) -> "Signature | None":
        """None while the survey is open, even if an earlier revision was signed."""
        signed = {"survey__stage": Survey.Stage.SIGNED, "revision": models.F("survey__revision")}
        return cls.of_survey(survey).filter(**signed).first()

    @property
    def elements(self) -> list[Element]:
        return [Element(**fields) for fields in self.element_fields]
