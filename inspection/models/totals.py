from django.db import models

from inspection.models.surveys import Survey


class Totals(models.Model):
    """Derived: what a block of a survey's photos adds up to. `inspection.rating.totals` explains the lists.

    A change works out its own block again, and a page adds up the blocks: neither reads every finding.
    """

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="+", db_index=False)
    block = models.PositiveBigIntegerField()
    size = models.PositiveIntegerField(help_text="Photos and findings.")
    doubts = models.JSONField()
    states = models.JSONField()
    covered = models.JSONField()
    kinds = models.JSONField()
    queue = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["survey", "block"], name="totalled_once")]

    def __str__(self) -> str:
        return f"Block {self.block} of {self.survey}"
