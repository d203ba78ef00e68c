"""Who may see and change what. Every page, file and API route starts from `visible_to`."""

from typing import Any, ClassVar, Self, TypeVar

from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.db import models
from django.dispatch import Signal
from django.shortcuts import get_object_or_404

Row = TypeVar("Row", bound="Scoped")
role_checked = Signal()  # With the `row` that a user has just been allowed to act on.


class Role(models.IntegerChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = 1
    INSPECTOR = 2
    ENGINEER = 3
    ADMIN = 4


class ScopedQuerySet(models.QuerySet[Row]):
    def live(self) -> Self:
        """Without what is archived, or belongs to something archived."""
        return self.filter(**dict.fromkeys(self.model.archive_paths))

    def visible_to(self, user: Any, role: Role = Role.VIEWER, *, archived_too: bool = False) -> Self:
        """The rows of the portfolios in which the user has at least this role."""
        if not user.is_active:
            return self.none()
        rows = self if archived_too else self.live()
        if user.is_superuser:
            return rows.all()
        memberships = apps.get_model("assets.Membership").objects.filter(user=user, role__gte=role)
        path = self.model.portfolio_path
        if "__" in path:  # Given a list of portfolios, SQLite would walk all their structures to find these.
            return rows.filter(models.Exists(memberships.filter(portfolio=models.OuterRef(path))))
        return rows.filter(**{f"{path}__in": memberships.values("portfolio")})

    def get_for(self, user: Any, pk: Any, role: Role = Role.VIEWER, *, archived_too: bool = False) -> Row:
        """404 for an outsider, who must not learn that the row exists; 403 for a member without the role."""
        row: Row = get_object_or_404(self.visible_to(user, archived_too=archived_too), pk=pk)
        row.require(user, role)
        return row


class Scoped(models.Model):
    """A row that belongs to one portfolio."""

    portfolio_path: ClassVar[str]
    archive_paths: ClassVar[tuple[str, ...]] = ()

    objects = ScopedQuerySet.as_manager()

    class Meta:
        abstract = True

    def allows(self, user: Any, role: Role) -> bool:
        return type(self).objects.visible_to(user, role, archived_too=True).filter(pk=self.pk).exists()

    def require(self, user: Any, role: Role) -> None:
        if not self.allows(user, role):
            raise PermissionDenied(f"This needs the {role.label.lower()} role in the portfolio.")
        role_checked.send(type(self), row=self)


def through(relation: str, parent: type[Scoped], *, archivable: bool = False) -> tuple[str, tuple[str, ...]]:
    """A child's `portfolio_path` and `archive_paths`, which it inherits from its parent."""
    inherited = tuple(f"{relation}__{path}" for path in parent.archive_paths)
    return f"{relation}__{parent.portfolio_path}", (*inherited, *(["archived_at"] if archivable else []))
