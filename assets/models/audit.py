from django.db import models
from django.utils import timezone

from assets.access import Scoped
from assets.models.portfolios import Portfolio


class AuditEntry(Scoped):
    """One line of the audit trail. It holds words, not references, so that nothing done later rewrites it."""

    class Kind(models.TextChoices):
        SIGN_IN = "sign_in", "Sign-in"
        FAILED_SIGN_IN = "failed_sign_in", "Failed sign-in"
        ACCOUNT = "account"
        MEMBER = "member"
        TOKEN = "token"
        CHANGE = "change"
        DOWNLOAD = "download"

    at = models.DateTimeField(default=timezone.now, db_index=True)
    portfolio = models.ForeignKey(
        Portfolio,
        models.DO_NOTHING,
        null=True,
        db_constraint=False,
        db_index=False,
        related_name="+",
        help_text="Null for what concerns the whole installation.",
    )
    kind = models.CharField(max_length=20, choices=Kind)
    who = models.TextField(help_text="The user's name. Empty if nobody was signed in.")
    via = models.TextField(help_text="The browser, a token or a command.")
    address = models.TextField(help_text="The client's IP address.")
    subject = models.TextField()
    path = models.TextField(help_text="The subject's page.")
    text = models.TextField()

    portfolio_path = "portfolio"

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["portfolio", "id"], name="audit_of_portfolio")]

    def __str__(self) -> str:
        return self.text
