from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from django import forms

from assets.forms import EditForm, day_input, typed_back
from assets.numbers import NumberInput
from assets.units import unit_for
from inspection.models import Action, Priorities
from inspection.worklist.amounts import parse_amount
from inspection.worklist.factors import FACTORS
from inspection.worklist.ranking import points_of

MAX_POINTS = 1000


class AmountInput(NumberInput):
    def __init__(self, parse: Callable[[Any], Any] = parse_amount, **options: Any) -> None:
        super().__init__(parse, required=False, **options)

    def prepare_value(self, value: Any) -> Any:
        return typed_back(float(value)) if isinstance(value, Decimal | float) else value


class ActionForm(EditForm):
    together = ("quantity", "unit", "rate")
    due_on = day_input("Due", required=False)
    quantity = AmountInput()
    rate = AmountInput(help_text="The cost of one unit.")

    class Meta:
        model = Action
        fields = ["title", "owner", "priority", "due_on", "status", "quantity", "unit", "rate", "notes"]
        labels = {"title": "What is to be done"}
        widgets = {"owner": forms.TextInput({"list": "owners"}), "notes": forms.Textarea({"rows": 3})}


class PrioritiesForm(EditForm):
    budget = AmountInput(
        partial(parse_amount, is_sum=True), help_text="The line is drawn where the running cost passes it."
    )
    estimate_per_m2 = AmountInput(
        help_text="Optional. Times its area, it stands in for a structure that has no costed action."
    )

    class Meta:
        model = Priorities
        fields = ["currency", "budget", "estimate_per_m2"]

    def __init__(self, data: Any, instance: Priorities) -> None:
        super().__init__(data, instance=instance)
        self._area = unit_for("m2", instance.portfolio.units)
        self.fields["estimate_per_m2"].label = f"Planning estimate per {self._area.symbol}"
        if instance.estimate_per_m2 is not None:
            self.initial["estimate_per_m2"] = instance.estimate_per_m2 * self._area.size
        for name, points in points_of(instance).items():
            factor = FACTORS[name]
            self.fields[name] = forms.IntegerField(
                label=factor.label,
                help_text=factor.help,
                initial=points,
                min_value=0,
                max_value=MAX_POINTS,
                show_hidden_initial=True,
            )

    def factors(self) -> list[tuple[bool, forms.BoundField]]:
        return [(factor.is_need, self[name]) for name, factor in FACTORS.items()]

    def clean(self) -> dict[str, Any]:
        typed = {name: self.cleaned_data.pop(name) for name in FACTORS if name in self.cleaned_data}
        self.instance.points |= {name: points for name, points in typed.items() if name in self.changed_data}
        cleaned = super().clean()
        if "estimate_per_m2" in self.changed_data and cleaned.get("estimate_per_m2"):
            cleaned["estimate_per_m2"] = float(cleaned["estimate_per_m2"]) / self._area.size
        return cleaned
