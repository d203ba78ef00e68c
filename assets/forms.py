from typing import Any

from django import forms
from django.contrib.auth.validators import UnicodeUsernameValidator

from assets.access import Role, ScopedQuerySet
from assets.models import Element, Portfolio, Structure
from assets.numbers import NumberInput


class StructureForm(forms.ModelForm):  # type: ignore[type-arg]
    latitude = NumberInput(
        below_thousand=True, required=False, help_text="Decimal degrees; south is negative."
    )
    longitude = NumberInput(
        below_thousand=True, required=False, help_text="Decimal degrees; west is negative."
    )

    class Meta:
        model = Structure
        fields = ["portfolio", "reference", "name", "kind", "latitude", "longitude"]

    def __init__(self, data: Any, portfolios: ScopedQuerySet[Portfolio], instance: Structure | None) -> None:
        super().__init__(data, instance=instance)
        choice = self.fields["portfolio"] = forms.ModelChoiceField(portfolios)
        if len(portfolios) == 1:
            choice.initial, choice.disabled, choice.widget = portfolios[0], True, forms.HiddenInput()


class ElementForm(forms.ModelForm):  # type: ignore[type-arg]
    quantity = NumberInput(required=False)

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
