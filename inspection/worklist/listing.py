"""Choosing among actions, on the page and in the API."""

from django import forms
from django.db.models import QuerySet
from django_filters import rest_framework as filters

from assets.rest import IdFilter
from inspection.models import Action


class ActionFilter(filters.FilterSet):
    structure = IdFilter()
    defect = IdFilter()
    portfolio = IdFilter("structure__portfolio")
    owner = filters.CharFilter(
        lookup_expr="icontains",
        widget=forms.SearchInput({"placeholder": "Search by owner", "aria-label": "Owner"}),
    )
    status = filters.ChoiceFilter(
        choices=[("unfinished", "Open or in progress"), *Action.Progress.choices],
        method="in_status",
        empty_label="Any status",
        widget=forms.Select({"aria-label": "Status"}),
    )
    priority = filters.ChoiceFilter(
        choices=Action.Priority.choices,
        empty_label="Any priority",
        widget=forms.Select({"aria-label": "Priority"}),
    )

    def in_status(self, actions: QuerySet[Action], name: str, value: str) -> QuerySet[Action]:
        return actions.filter(status__in=Action.UNFINISHED if value == "unfinished" else [value])
