from typing import Any

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from assets.access import Role, Scoped

INTERVAL_LIMITS = [MinValueValidator(1), MaxValueValidator(240)]


class Units(models.TextChoices):
    METRIC = "metric"
    US = "us", "US customary"


class Paper(models.TextChoices):
    A4 = "a4", "A4"
    LETTER = "letter"


class Portfolio(Scoped):
    """One owner's structures."""

    name = models.CharField(max_length=200)
    is_demo = models.BooleanField(default=False, editable=False)
    units = models.CharField(max_length=10, choices=Units, default=Units.METRIC)
    interval_months = models.PositiveSmallIntegerField(
        "inspection interval in months",
        default=24,
        validators=INTERVAL_LIMITS,
        help_text="For structures that have none of their own.",
    )
    paper = models.CharField("paper size of reports", max_length=10, choices=Paper, default=Paper.A4)
    mails_growth = models.BooleanField(
        "e-mail the engineers about growth",
        default=False,
        help_text="When a survey shows new or grown defects.",
    )
    logo = models.CharField(max_length=100, blank=True, editable=False, help_text="Its name in storage.")
    # Counts the changes to its structures; see `assets.index`.
    revision = models.PositiveBigIntegerField(default=0, editable=False)

    portfolio_path = "pk"

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    def save(self, **options: Any) -> None:
        if not self._state.adding:  # This copy's `revision` may be out of date.
            options.setdefault(
                "update_fields", ["name", "units", "interval_months", "paper", "logo", "mails_growth"]
            )
        super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("portfolio", args=[self.pk])

    @classmethod
    def next_revision(cls, pk: int) -> int:
        """Call inside a transaction. It locks the row, so revisions are committed in order."""
        row = cls.objects.filter(pk=pk)
        row.update(revision=models.F("revision") + 1)
        return row.values_list("revision", flat=True).get()


class Membership(Scoped):
    portfolio = models.ForeignKey(Portfolio, models.CASCADE)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    role = models.PositiveSmallIntegerField(choices=Role)

    portfolio_path = "portfolio"

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "portfolio"], name="one_role_per_portfolio")]

    def __str__(self) -> str:
        return f"{self.user} in {self.portfolio}"
