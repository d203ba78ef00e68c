"""The filters that the map, the API, exports, charts and the worklist all take."""

import math
from typing import Any

import numpy as np
from django import forms
from django.core.exceptions import ValidationError
from django.db.models import TextChoices
from django.utils import timezone

from assets.index.table import NEVER, Column, Table, code, fold
from assets.models import Condition, DefectKind, Posting, Scour, StructureKind
from assets.models.conditions import year_bit

NOT_RATED = "not_rated"
DUE_SOON_DAYS = 92
_CHOICES: dict[str, type[TextChoices]] = {"kind": StructureKind, "scour": Scour, "posting": Posting}


class Filters(forms.Form):
    q = forms.CharField(required=False, max_length=300, help_text="Words in the reference or name.")
    portfolio = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1)
    condition = forms.MultipleChoiceField(
        required=False, choices=[*Condition.choices[::-1], (NOT_RATED, "Not rated")]
    )
    kind = forms.MultipleChoiceField(required=False, choices=StructureKind.choices)
    scour = forms.MultipleChoiceField(required=False, choices=Scour.choices[::-1])
    posting = forms.MultipleChoiceField(required=False, choices=Posting.choices[::-1])
    defect = forms.MultipleChoiceField(required=False, choices=DefectKind.choices)
    due = forms.MultipleChoiceField(
        required=False,
        choices=[("overdue", "Overdue"), ("soon", "Due within 3 months"), ("unknown", "Never inspected")],
    )
    growing = forms.BooleanField(
        required=False, help_text="With new or grown defects at the last inspection."
    )
    grew_in = forms.IntegerField(
        required=False, min_value=1900, max_value=9999, help_text="A year whose surveys found some."
    )
    unplaced = forms.BooleanField(required=False, help_text="Only those with no position.")
    bbox = forms.CharField(required=False, help_text="west,south,east,north in degrees.")

    def clean_q(self) -> list[str]:
        return sorted(set(fold(self.cleaned_data["q"]).split()))

    def clean_bbox(self) -> list[float] | None:
        if not self.cleaned_data["bbox"]:
            return None
        try:
            west, south, east, north = sides = [*map(float, self.cleaned_data["bbox"].split(","))]
            if all(map(math.isfinite, sides)) and west <= east and south <= north:
                return sides
        except ValueError:
            pass
        raise ValidationError("bbox must be west,south,east,north in degrees.")


def cleaned(query: Any) -> dict[str, Any]:
    """A wrong filter is a ValidationError."""
    filters = Filters(query or {})
    if not filters.is_valid():
        raise ValidationError(filters.errors.as_data())
    return filters.cleaned_data


def matching(table: Table, chosen: dict[str, Any]) -> Column:
    """Which rows pass every filter, from what `cleaned` gives."""
    passed = table.live.copy()
    if chosen["portfolio"] is not None:
        passed &= table.portfolio == chosen["portfolio"]
    if values := chosen["condition"]:
        passed &= _is_one_of(table.condition, Condition, ["" if v == NOT_RATED else v for v in values])
    for name, choices in _CHOICES.items():
        if chosen[name]:
            passed &= _is_one_of(getattr(table, name), choices, chosen[name])
    if chosen["defect"]:
        counts = table.finding_counts
        passed &= np.isin(table.id, counts.structure[_is_one_of(counts.kind, DefectKind, chosen["defect"])])
    if chosen["due"]:
        today = timezone.localdate().toordinal()
        spans = {"overdue": (0, today - 1), "soon": (today, today + DUE_SOON_DAYS), "unknown": (NEVER, NEVER)}
        within = [
            (spans[name][0] <= table.due) & (table.due <= spans[name][1]) for name in set(chosen["due"])
        ]
        passed &= np.any(within, axis=0)
    if chosen["growing"]:
        passed &= table.grown > 0
    if chosen["grew_in"]:
        passed &= table.growth_years & year_bit(chosen["grew_in"]) > 0
    if chosen["unplaced"]:
        passed &= np.isnan(table.latitude)
    elif chosen["bbox"]:
        west, south, east, north = chosen["bbox"]
        passed &= (
            (table.east >= west) & (table.west <= east) & (table.north >= south) & (table.south <= north)
        )
    if chosen["q"]:
        passed &= table.name.containing(chosen["q"])
    return passed


def _is_one_of(column: Column, choices: type[TextChoices], values: list[str]) -> Column:
    return np.any([column == code(choices, value) for value in set(values)], axis=0)
