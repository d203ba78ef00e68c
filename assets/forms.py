from typing import Any

from django import forms

from assets import lines
from assets.access import ScopedQuerySet
from assets.logos import store_logo
from assets.models import Element, Portfolio, Rating, Structure, Units
from assets.models.conditions import COMPONENTS
from assets.numbers import NumberInput, parse_latitude, parse_longitude, parse_quantity
from assets.units import Unit, unit_for


class EditForm(forms.ModelForm):  # type: ignore[type-arg]
    """Saves only the fields that this user changed, so that it undoes nobody else's edit."""

    # Fields that mean nothing apart, so that one is never saved beside another person's.
    together: tuple[str, ...] = ()

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for field in self.fields.values():
            field.show_hidden_initial = self.instance.pk is not None

    def clean(self) -> dict[str, Any]:
        super().clean()
        untouched = self.cleaned_data.keys() - self.changed_data if self.instance.pk else ()
        if self.instance.pk and {*self.together} & {*self.changed_data}:
            self._refuse_if_stale({*self.together} & {*untouched})
        return self.cleaned_data | {name: getattr(self.instance, name) for name in untouched}

    def _refuse_if_stale(self, untouched: set[str]) -> None:
        if not any(
            self.fields[name].has_changed(self.initial.get(name), self[name].data) for name in untouched
        ):
            return
        stored = {name: self.fields[name].prepare_value(self.initial.get(name)) for name in self.together}
        self.data = dict(self.data.items()) | {
            self.add_initial_prefix(name): value for name, value in stored.items()
        }
        now = ", ".join(f"{name} {value}" for name, value in stored.items())
        raise forms.ValidationError(
            f"Someone has meanwhile changed this to: {now}. Save again to replace that."
        )


class MeasureInput(NumberInput):
    """Typed in the portfolio's units and stored in metric ones."""

    def __init__(self, label: str, unit: Unit) -> None:
        super().__init__(parse_quantity, required=False, label=f"{label}, {unit.symbol}")
        self._size = unit.size

    def shown(self, stored: float | None) -> str | None:
        return None if stored is None else typed_back(stored / self._size)

    def clean(self, value: Any) -> float | None:
        typed = super().clean(value)
        return typed and typed * self._size


def typed_back(number: float) -> str:
    """As `parse_quantity` reads it: 1.25 and 1.2345, but never the doubtful 1.234."""
    text = f"{number:.4f}".rstrip("0").rstrip(".")
    return f"{text}0" if len(text.partition(".")[2]) == 3 else text


def day_input(label: str, *, required: bool = True, **attributes: Any) -> forms.DateField:
    widget = forms.DateInput({"type": "date", **attributes}, "%Y-%m-%d")
    return forms.DateField(label=label, input_formats=["%Y-%m-%d"], required=required, widget=widget)


class StructureForm(EditForm):
    MAIN = ("portfolio", "reference", "name", "kind", "latitude", "longitude")

    latitude = NumberInput(parse_latitude, required=False, help_text="Such as 53.7997 or 53°47'59\" N.")
    longitude = NumberInput(parse_longitude, required=False, help_text="Such as -1.5492 or 1°32'57\" W.")
    inspected_on = day_input("Last inspected", required=False)
    line = forms.CharField(required=False, widget=forms.HiddenInput)  # JSON, or empty for no change.
    line_pin = forms.JSONField(required=False, widget=forms.HiddenInput)  # Where the pin stood on that line.

    class Meta:
        model = Structure
        fields = [
            *("portfolio", "reference", "name", "kind", "latitude", "longitude", "material", "year_built"),
            *(
                "length_m",
                "area_m2",
                "inspected_on",
                "interval_months",
                "traffic",
                "detour_km",
                "scour",
                "posting",
            ),
        ]
        labels = {"kind": "Type", "interval_months": "Interval, months", "traffic": "Vehicles a day"}
        help_texts = {"traffic": ""}

    def __init__(self, data: Any, portfolios: ScopedQuerySet[Portfolio], instance: Structure | None) -> None:
        super().__init__(data, instance=instance)
        choice = self.fields["portfolio"] = forms.ModelChoiceField(portfolios)
        if len(portfolios) == 1:
            choice.initial, choice.disabled, choice.widget = portfolios[0], True, forms.HiddenInput()
        systems = {portfolio.units for portfolio in portfolios}
        units = systems.pop() if len(systems) == 1 else Units.METRIC
        for name, label in (("length_m", "Length"), ("area_m2", "Area"), ("detour_km", "Detour")):
            field = self.fields[name] = MeasureInput(label, unit_for(name.partition("_")[2], units))
            field.show_hidden_initial = instance is not None
            self.initial[name] = field.shown(getattr(self.instance, name))
        self._was_at: list[Any] = [self.instance.longitude, self.instance.latitude]

    def clean_line(self) -> str:
        if drawn := self.cleaned_data["line"]:
            parts = forms.JSONField(required=False).clean(drawn)
            self._parts = None if parts is None else lines.checked(parts)
        return drawn

    def clean(self) -> dict[str, Any]:
        self._pin = self.cleaned_data.pop("line_pin", None)
        return super().clean()

    def save(self, commit: bool = True) -> Structure:
        structure, pin = self.instance, self._was_at
        if self.data.get("line"):
            structure.line = self._parts
            pin = (
                lines.checked([[self._pin] * 2])[0][0]
                if self._pin
                else [structure.longitude, structure.latitude]
            )
        structure.bring_line_from(*pin)
        if self.data.get("line"):
            structure.set_line(structure.line)
        return super().save(commit)


class ElementForm(EditForm):
    together = ("quantity", "unit")
    quantity = NumberInput(parse_quantity, required=False)

    class Meta:
        model = Element
        fields = ["name", "material", "quantity", "unit"]

    def __init__(self, data: Any, instance: Element, **options: Any) -> None:
        super().__init__(data, instance=instance, **options)
        self._units = instance.structure.portfolio.units
        self.fields["unit"] = forms.ChoiceField(
            choices=[(each, unit_for(each, self._units).symbol) for each in Element.Unit.values],
            initial=instance.unit,
            show_hidden_initial=bool(instance.pk),
        )
        if instance.quantity is not None:
            self.initial["quantity"] = typed_back(
                instance.quantity / unit_for(instance.unit, self._units).size
            )

    def clean(self) -> dict[str, Any]:
        typed = self.cleaned_data.get("quantity")
        cleaned = super().clean()
        if (
            typed
            and "unit" in cleaned
            and (not self.instance.pk or {"quantity", "unit"} & {*self.changed_data})
        ):
            cleaned["quantity"] = typed * unit_for(cleaned["unit"], self._units).size
        return cleaned


class RatingForm(forms.ModelForm):  # type: ignore[type-arg]
    date = day_input("Date", **{"data-today": True})

    class Meta:
        model = Rating
        fields = ["date", *COMPONENTS, "condition", "reason"]
        widgets = {"reason": forms.TextInput}
        help_texts = {"condition": "Only for a structure that has no component ratings."}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["condition"].required = False


class PortfolioForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Portfolio
        fields = ["name"]


class SettingsForm(EditForm):
    class Meta:
        model = Portfolio
        fields = ["name", "units", "interval_months", "paper", "mails_growth"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["paper"].required = False
        self.fields["logo"] = forms.FileField(
            required=False,
            label="New logo" if self.instance.logo else "Logo",
            help_text="PNG, JPEG or WebP. It heads the reports that are made from now on.",
            widget=forms.FileInput({"accept": "image/png,image/jpeg,image/webp"}),
        )
        if self.instance.logo:
            self.fields["remove_logo"] = forms.BooleanField(required=False, label="Remove the present logo")

    def clean_paper(self) -> str:
        return self.cleaned_data["paper"] or self.instance.paper

    def clean_logo(self) -> str:
        return store_logo(upload) if (upload := self.cleaned_data["logo"]) else ""

    def clean(self) -> dict[str, Any]:
        logo, remove = (self.cleaned_data.pop(name, "") for name in ("logo", "remove_logo"))
        if logo or remove:
            self.instance.logo = logo
        return super().clean()
