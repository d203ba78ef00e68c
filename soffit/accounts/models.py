import hashlib
import secrets

from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """A superuser administers the installation. Anyone else sees only their own portfolios."""


class Token(models.Model):
    """An API token. It is random and long, so a fast hash protects it as well as a slow one."""

    user = models.ForeignKey(User, models.CASCADE)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Token of {self.user}"

    @classmethod
    def issue(cls, user: User) -> str:
        key = secrets.token_hex(24)
        cls.objects.create(user=user, digest=cls.digest_of(key))
        return key

    @staticmethod
    def digest_of(key: str) -> str:
        return hashlib.sha256(key.encode()).hexdigest()
