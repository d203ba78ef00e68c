"""Who may read the trail, and choosing among its lines."""

from datetime import UTC, date, datetime, time
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django_filters import rest_framework as filters

from assets.access import Role
from assets.models import AuditEntry, Portfolio
from assets.rest import IdFilter


def entries_for(user: Any) -> QuerySet[AuditEntry]:
    """Lines of no portfolio, such as sign-ins, are for the installation's administrators alone."""
    if not (user.is_superuser or Portfolio.objects.visible_to(user, Role.ADMIN).exists()):
        raise PermissionDenied("The audit trail needs the admin role in a portfolio.")
    return AuditEntry.objects.visible_to(user, Role.ADMIN)


class EntryFilter(filters.FilterSet):
    q = filters.CharFilter(
        method="containing",
        max_length=300,
        help_text="Part of the subject or the text.",
        widget=forms.SearchInput({"placeholder": "Search by subject or text", "aria-label": "Search"}),
    )
    who = filters.CharFilter(
        lookup_expr="iexact", widget=forms.SearchInput({"placeholder": "User name", "aria-label": "Who"})
    )
    portfolio = IdFilter()
    kind = filters.ChoiceFilter(
        choices=AuditEntry.Kind.choices, empty_label="Any kind", widget=forms.Select({"aria-label": "Kind"})
    )
    since = filters.DateFilter(method="from_day", widget=forms.DateInput({"type": "date"}), help_text="UTC.")
    until = filters.DateFilter(method="to_day", widget=forms.DateInput({"type": "date"}), help_text="UTC.")

    def containing(self, entries: QuerySet[AuditEntry], name: str, words: str) -> QuerySet[AuditEntry]:
        return entries.filter(Q(subject__icontains=words) | Q(text__icontains=words))

    def from_day(self, entries: QuerySet[AuditEntry], name: str, day: date) -> QuerySet[AuditEntry]:
        return entries.filter(at__gte=datetime.combine(day, time.min, UTC))

    def to_day(self, entries: QuerySet[AuditEntry], name: str, day: date) -> QuerySet[AuditEntry]:
        return entries.filter(at__lte=datetime.combine(day, time.max, UTC))
