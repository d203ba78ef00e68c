"""Making portfolios, and choosing the one that a structure goes into."""

from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction

from assets.access import Role, ScopedQuerySet
from assets.models import Membership, Portfolio


@transaction.atomic
def create_portfolio(user: Any, name: str) -> Portfolio:
    if not user.is_superuser:
        raise PermissionDenied("Only an administrator of this installation can add a portfolio.")
    portfolio = Portfolio.objects.create(name=name)
    Membership.objects.create(portfolio=portfolio, user=user, role=Role.ADMIN)
    return portfolio


def open_for_structures(user: Any) -> ScopedQuerySet[Portfolio]:
    """Where the user may add a structure. A new installation gets its first portfolio here."""
    portfolios = Portfolio.objects.visible_to(user, Role.INSPECTOR).filter(is_demo=False)
    if not portfolios.exists():
        if not user.is_superuser:
            raise PermissionDenied("Adding a structure needs the inspector role in a portfolio.")
        create_portfolio(user, "My portfolio")
    return portfolios


def only_portfolio(user: Any) -> Portfolio:
    """Never a guess between two: that would show a structure to the wrong people."""
    first, *others = open_for_structures(user)[:2]
    if others:
        raise ValidationError({"portfolio": "You have several portfolios. Say which."})
    return first
