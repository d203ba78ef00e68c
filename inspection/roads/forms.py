"""A drive's settings as people type them, in the portfolio's units."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from assets.forms import day_input, typed_back
from assets.numbers import NumberInput, parse_number
from assets.units import parse_length, unit_for
from inspection.models.surveys import validate_survey_date
from inspection.roads import wording
from inspection.roads.models import RoadRun


class Measure(NumberInput):
    """Stored in one unit and shown in another, which is `size` of those."""

    def __init__(
        self, parse: Callable[[Any], float], size: float, limits: tuple[float, float], **options: Any
    ) -> None:
        least, most = limits
        message = f"Enter from {typed_back(round(least / size, 1))} to {typed_back(round(most / size, 1))}."
        validators = [MinValueValidator(least, message), MaxValueValidator(most, message)]
        super().__init__(parse, **{"required": False, "validators": validators, **options})
        self._size = size

    def prepare_value(self, value: Any) -> Any:
        return typed_back(value / self._size) if isinstance(value, int | float) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return str(data or "").strip() != (self.prepare_value(initial) or "")


def _length(label: str, units: str, limits: tuple[float, float], **options: Any) -> Measure:
    unit = unit_for("m", units)

    def parse(typed: str) -> float:
        return parse_length(typed if typed.strip()[-1].isalpha() else f"{typed} {unit.symbol}", "m")

    return Measure(parse, unit.size, limits, label=f"{label}, {unit.symbol}", **options)


def _chainage(label: str, units: str, **options: Any) -> Measure:
    unit, parse = unit_for("km", units), partial(wording.parse_chainage, units=units)
    return Measure(parse, 1000 * unit.size, (0, 1e7), label=f"{label}, {unit.symbol}", **options)


class SettingsForm(forms.Form):
    def __init__(self, data: Any, run: RoadRun) -> None:
        super().__init__(
            data, initial={name: getattr(run, name) for name in RoadRun.SETTINGS}, label_suffix=""
        )
        self.units = run.structure.portfolio.units

    @property
    def changes(self) -> dict[str, Any]:
        """Only what was changed, so that a value is not rounded by being shown and sent back."""
        return {name: self.cleaned_data[name] for name in self.changed_data}


class RunForm(SettingsForm):
    date = day_input("Driven on")
    lane = forms.IntegerField(
        min_value=1, max_value=20, help_text="1 is beside the kerb. Drives compare within a lane."
    )
    camera = forms.CharField(
        max_length=100,
        required=False,
        widget=forms.TextInput({"list": "cameras", "autocomplete": "off"}),
        help_text="Such as Van 2. Its road area is marked once, and its later drives take that.",
    )

    def __init__(self, data: Any, run: RoadRun) -> None:
        super().__init__(data, run)
        units, mile = self.units, unit_for("km", self.units).size
        self.fields["date"].validators.append(validate_survey_date)
        speed = wording.speed_unit(units)
        self.fields |= {
            "spacing_m": _length("A frame every", units, (1, 25), required=True),
            "start_m": _chainage("Start", units),
            "end_m": _chainage("End", units),
            "speed_kmh": Measure(
                lambda typed: parse_number(typed, speed) * mile, mile, (1, 200), label=f"Speed, {speed}"
            ),
        }


class AreaForm(SettingsForm):
    corners = forms.JSONField(widget=forms.HiddenInput)

    def __init__(self, data: Any, run: RoadRun) -> None:
        super().__init__(data, run)
        self.fields |= {
            f"{side}_m": _length(side.capitalize(), self.units, (0.5, 50)) for side in ("width", "length")
        }


class RoadForm(forms.Form):
    def __init__(self, data: Any, start_m: float, units: str) -> None:
        super().__init__(data, initial={"start_m": start_m})
        hint = "Such as 12.3 or 12+300. Chainage rises from there, along the line."
        self.fields["start_m"] = _chainage(
            "Chainage where its line begins", units, required=True, help_text=hint
        )
