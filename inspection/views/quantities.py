"""Entering a survey's quantities by condition state."""

from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from assets.access import Role
from assets.numbers import parse_quantity
from assets.units import figure, unit_for
from inspection.history import Conflict
from inspection.models import Survey
from inspection.rating import changes
from inspection.rating.quantities import METHOD, Row, describe, table_of
from ml.errors import InputError


@dataclass
class RowForm:
    """One element's boxes. It remembers what it first showed, so that only a changed row is saved."""

    row: Row
    units: str
    data: QueryDict
    error: str = ""

    def __post_init__(self) -> None:
        element, entered = self.row.element, self.row.entered
        self.unit = unit_for(element.unit, self.units)
        self.is_outdated = bool(entered and not entered.fits(element))
        self.stored = self.row.states if self.row.unit == element.unit else [0.0] * 4
        self.figures = [self._figure(amount) if amount else "" for amount in self.stored]
        self.is_posted = f"{element.pk}-shown" in self.data
        self.typed = [self._posted(f"state_{n}", shown).strip() for n, shown in enumerate(self.figures, 1)]
        self.shown = self._posted("shown", "|".join(self.figures))
        self.version = self._posted("version", str(self.row.version))
        self.confirmed = bool(self._posted("confirm", ""))

    def _posted(self, name: str, default: str) -> str:
        return str(self.data.get(f"{self.row.element.pk}-{name}", default))

    def _figure(self, amount: float) -> str:
        return figure(amount, self.row.element.unit, self.units, grouping="")

    @property
    def total(self) -> str:
        return self._figure(self.row.element.quantity or 0)

    @property
    def suggested(self) -> str:
        return "|".join(self._figure(amount) if amount else "" for amount in self.row.suggested or [])

    @property
    def suggestion(self) -> str:
        return self.row.describe_suggested(self.units)

    @property
    def entered(self) -> str:
        return describe(self.row.states, self.row.unit, self.units)

    def save(self, survey: Survey, user: Any) -> None:
        if not (self.is_posted and (self.confirmed or "|".join(self.typed) != self.shown)):
            return
        try:
            if self._posted("unit", "") != self.unit.symbol:
                raise InputError(
                    f"This element is now in {self.unit.symbol}. Check the figures and save again."
                )
            states = [
                stored if typed == shown else parse_quantity(typed or "0") * self.unit.size
                for typed, shown, stored in zip(self.typed, self.figures, self.stored, strict=True)
            ]
            version = int(self.version) if self.version.isdecimal() else 0
            changes.save_quantities(survey, self.row.element, states, version, user, self.units)
        except Conflict as conflict:
            self.error, self.version = (
                f"{conflict} Save again to replace that with yours.",
                str(conflict.version),
            )
        except ValidationError as error:
            self.error = " ".join(error.messages)
        except (InputError, PermissionDenied) as error:
            self.error = str(error)


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    survey = Survey.objects.select_related("structure__portfolio").get_for(request.user, pk, Role.INSPECTOR)
    forms = [RowForm(row, survey.structure.portfolio.units, request.POST) for row in table_of(survey).rows]
    if request.method == "POST":
        with transaction.atomic():
            for form in forms:
                form.save(survey, request.user)
            if not any(form.error for form in forms):
                messages.success(request, "Saved the quantities.")
                return redirect(f"{survey.get_absolute_url()}#condition")
            transaction.set_rollback(True)
    context = {
        "survey": survey,
        "forms": forms,
        "method": METHOD,
        "is_engineer": survey.allows(request.user, Role.ENGINEER),
    }
    return render(request, "inspection/quantities.html", context)
