import hashlib
import secrets
from datetime import datetime, timedelta
from typing import ClassVar

from django.contrib.auth.models import AbstractUser, UserManager
from django.db import models
from django.utils import timezone

from assets.access import Role, Scoped
from assets.models import Portfolio

INVITATION_LIFE = timedelta(days=7)


class Users(UserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(username__iexact=username)  # Tablets capitalise the first letter.


class User(AbstractUser):
    """A superuser administers the installation. Anyone else sees only their own portfolios."""

    identity = models.TextField(
        "single sign-on identity", blank=True, editable=False, help_text="Issuer and subject."
    )
    reset_mailed_at = models.DateTimeField(null=True, editable=False)

    objects: ClassVar[Users] = Users()

    class Meta:
        verbose_name, verbose_name_plural = "user", "users"
        constraints = [
            models.UniqueConstraint(
                fields=["identity"], condition=~models.Q(identity=""), name="one_identity"
            )
        ]


def new_key() -> str:
    return secrets.token_hex(24)


def digest_of(key: str) -> str:
    """A key is random and long, so a fast hash protects it as well as a slow one."""
    return hashlib.sha256(key.encode()).hexdigest()


class Token(models.Model):
    """An API token, with all the roles of its user."""

    user = models.ForeignKey(User, models.CASCADE)
    name = models.CharField(max_length=100, default="Command line")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_on = models.DateField(null=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, user: User, **fields: str) -> str:
        key = new_key()
        cls.objects.create(user=user, digest=digest_of(key), **fields)
        return key


def _expiry() -> datetime:
    return timezone.now() + INVITATION_LIFE


class Invitation(Scoped):
    """A role for whoever holds its link. The row goes when it is used or revoked."""

    portfolio = models.ForeignKey(Portfolio, models.CASCADE, related_name="+")
    invitee = models.CharField("name or e-mail address", max_length=254)
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.INSPECTOR)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    is_mailed = models.BooleanField(default=False, editable=False)
    made_by = models.ForeignKey(User, models.CASCADE, editable=False, related_name="+")
    expires_at = models.DateTimeField(default=_expiry, editable=False)

    portfolio_path = "portfolio"

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.invitee

    @property
    def is_open(self) -> bool:
        """It lapses with its sender's right to invite."""
        return self.expires_at > timezone.now() and self.allows(self.made_by, Role.ADMIN)
