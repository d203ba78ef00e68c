"""Making portfolios, and choosing who belongs to them."""

from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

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


@transaction.atomic
def set_role(portfolio: Portfolio, username: str, role: Role | None) -> str | None:
    """Add, change or (with no role) remove a member. For a new account, returns its invitation's path.

    Only a new account gets one: a link for an existing account would let its holder take it over.
    """
    accounts = get_user_model().objects
    user, invitation = accounts.filter(username__iexact=username).first(), None
    if role is None:
        if not Membership.objects.filter(portfolio=portfolio, user=user).delete()[0]:
            raise ValidationError(f"{username} is not a member.")
        return None
    if user is None:
        user = accounts.create_user(username)
        key = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
        invitation = reverse("join", args=key)
    Membership.objects.update_or_create(portfolio=portfolio, user=user, defaults={"role": role})
    return invitation
