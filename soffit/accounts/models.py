import hashlib
import secrets
from typing import ClassVar

from django.contrib.auth.models import AbstractUser, UserManager
from django.db import models


class Users(UserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(username__iexact=username)  # Tablets capitalise the first letter.


class User(AbstractUser):
    """A superuser administers the installation. Anyone else sees only their own portfolios."""

    objects: ClassVar[Users] = Users()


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
