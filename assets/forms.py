from typing import Any

from django import forms
from django.contrib.auth.validators import UnicodeUsernameValidator

from assets.access import Role, ScopedQuerySet
from assets.models import Element, Portfolio, Structure
from assets.numbers import NumberInput, parse_latitude, parse_longitude, parse_quantity


class EditForm(forms.ModelForm):  # type: ignore[type-arg]
    """Saves only the fields that this user changed, so that it undoes nobody else's edit."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for field in self.fields.values():
            field.show_hidden_initial = self.instance.pk is not None

    def clean(self) -> dict[str, Any]:
        super().clean()
        untouched = self.cleaned_data.keys() - self.changed_data if self.instance.pk else ()
        return self.cleaned_data | {name: getattr(self.instance, name) for name in untouched}


class StructureForm(EditForm):
    latitude = NumberInput(parse_latitude, required=False, help_text="Such as 53.7997 or 53°47'59\" N.")
    longitude = NumberInput(parse_longitude, required=False, help_text="Such as -1.5492 or 1°32'57\" W.")

    class Meta:
        model = Structure
        fields = ["portfolio", "reference", "name", "kind", "latitude", "longitude"]

    def __init__(self, data: Any, portfolios: ScopedQuerySet[Portfolio], instance: Structure | None) -> None:
        super().__init__(data, instance=instance)
        choice = self.fields["portfolio"] = forms.ModelChoiceField(portfolios)
        if len(portfolios) == 1:
            choice.initial, choice.disabled, choice.widget = portfolios[0], True, forms.HiddenInput()


class ElementForm(EditForm):
    quantity = NumberInput(parse_quantity, required=False)

    class Meta:
        model = Element
        fields = ["name", "material", "quantity", "unit"]


class PortfolioForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Portfolio
        fields = ["name"]


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150, validators=[UnicodeUsernameValidator()])
    role = forms.TypedChoiceField(
        choices=[*Role.choices, ("", "Remove from this portfolio")],
        coerce=lambda value: Role(int(value)),
        empty_value=None,
        required=False,
        initial=Role.INSPECTOR,
    )
