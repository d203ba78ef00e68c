from functools import partial
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from assets.access import Role
from assets.models import Element, Structure, Units
from assets.numbers import NumberInput, parse_number
from assets.units import exact_figure, parse_length, unit_for
from inspection.rebar.changes import FIELDS
from inspection.rebar.models import Specimen
from ml.errors import InputError
from ml.rebar.steel import Grade, Size

parse_percent = partial(parse_number, unit="%")


def parse_size(typed: str, units: str) -> str:
    try:
        return Size.parse(typed, bare_is_mm=units != Units.US).name
    except InputError as error:
        raise ValidationError(str(error)) from error


def parse_grade(typed: str) -> str:
    try:
        return typed and Grade.parse(typed).name
    except InputError as error:
        raise ValidationError(str(error)) from error


class SpecimenForm(forms.ModelForm):  # type: ignore[type-arg]
    version = forms.IntegerField(widget=forms.HiddenInput, min_value=0)

    class Meta:
        model = Specimen
        fields = [*FIELDS, "version"]
        widgets = {
            "taken_on": forms.DateInput({"type": "date", "data-today": ""}),
            "repaired_on": forms.DateInput({"type": "date"}),
            "notes": forms.Textarea({"rows": 3}),
        }

    def __init__(self, data: Any, specimen: Specimen, structure: Structure, user: Any) -> None:
        super().__init__(data, instance=specimen)
        self._units = units = structure.portfolio.units
        symbol = unit_for("mm", units).symbol
        self.fields["element"].queryset = Element.objects.filter(structure=structure)  # type: ignore[attr-defined]
        self._number("spacing_mm", f"Distance between cuts, in {symbol}", partial(self._length, "spacing_mm"))
        self._number(
            "face_height_mm", f"Height of the faces, in {symbol}", partial(self._length, "face_height_mm")
        )
        self._number("mass_loss_percent", "Weighed mass loss, in %", parse_percent)
        for name in ("spacing_mm", "face_height_mm"):
            if self.initial[name] is not None:
                self.initial[name] = exact_figure(self.initial[name], "mm", units)
        if not specimen.pk:
            if len(elements := structure.elements.all()[:2]) == 1:
                self.initial["element"] = elements[0].pk
            self.initial["taken_on"] = self.fields["taken_on"].initial = None  # The browser knows the day.
        if not (specimen.pk and structure.allows(user, Role.ENGINEER)):
            del self.fields["repaired_on"]

    def _number(self, name: str, label: str, parse: Any) -> None:
        self.fields[name] = NumberInput(
            parse, label=label, help_text=self.fields[name].help_text, required=False
        )

    def _length(self, name: str, typed: str) -> float:
        if typed == self.initial[name]:  # As it was shown, which may be rounded.
            return getattr(self.instance, name)
        is_bare = typed.strip()[-1] in "0123456789.,"
        return parse_length(f"{typed} in" if self._units == Units.US and is_bare else typed, "mm")

    def clean_size(self) -> str:
        return parse_size(self.cleaned_data["size"], self._units)

    def clean_grade(self) -> str:
        return parse_grade(self.cleaned_data["grade"])
