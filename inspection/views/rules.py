"""A portfolio's rating rules, which its members read and its engineers edit."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from assets.access import Role
from assets.models import Portfolio, Units
from assets.numbers import NumberInput, parse_number
from assets.units import exact_figure, show, unit_for
from inspection.history import Conflict
from inspection.rating import changes
from inspection.rating.rules import Edits, Rules, problems, rules_of
from inspection.rating.standards import DESIGN_LIMITS, RULES, Setting


class RulesForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)
    units = forms.ChoiceField(choices=Units.choices, widget=forms.HiddenInput)

    def __init__(self, data: Any, rules: Rules, units: str) -> None:
        # The boxes are read in the units that they were shown in, even if the portfolio's have changed.
        self._units, self._rules = data.get("units", units) if data else units, rules
        super().__init__(data, initial={"version": rules.version, "units": units})
        edits = rules.stored.edits if rules.stored else {}
        for rule in RULES:
            source = edits.get(rule.key, {}).get("source", rule.source)
            self.fields[f"{rule.key}-source"] = forms.CharField(
                label="Source", max_length=300, initial=source
            )
            for name, setting in rules[rule.key].settings.items():
                self.fields[f"{rule.key}-{name}"] = NumberInput(
                    parse_number, label=setting.label, initial=self._figure(setting)
                )

    def _figure(self, setting: Setting) -> str:
        return exact_figure(setting.value, setting.unit, self._units)

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return {}
        edits: Edits = {}
        for rule in RULES:
            values: dict[str, tuple[Any, Any]] = {
                "source": (self.cleaned_data[f"{rule.key}-source"], rule.source)
            }
            for name, shipped in rule.settings.items():
                typed = self.cleaned_data[f"{rule.key}-{name}"]
                # A figure that was only rounded for showing still stands for its exact value.
                known = {
                    float(self._figure(each)): each.value
                    for each in (self._rules[rule.key].settings[name], shipped)
                }
                values[name] = (
                    known.get(typed, round(typed * unit_for(shipped.unit, self._units).size, 6)),
                    shipped.value,
                )
            if changed := {name: value for name, (value, default) in values.items() if value != default}:
                edits[rule.key] = changed
        for (key, name), problem in problems(edits).items():
            self.add_error(f"{key}-{name}", problem)
        return {"edits": edits, "version": self.cleaned_data["version"]}

    def sections(self) -> list[dict[str, Any]]:
        return [
            {
                "rule": self._rules[rule.key],
                "source": self[f"{rule.key}-source"],
                "settings": [
                    {
                        "field": self[f"{rule.key}-{name}"],
                        "unit": {"mm": unit_for("mm", self._units).symbol, "percent": "%"}.get(
                            shipped.unit, ""
                        ),
                        "shipped": self._figure(shipped),
                    }
                    for name, shipped in rule.settings.items()
                ],
            }
            for rule in RULES
        ]


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    portfolio = Portfolio.objects.get_for(
        request.user, pk, Role.ENGINEER if request.method == "POST" else Role.VIEWER
    )
    rules = rules_of(pk)
    form, reset = RulesForm(request.POST.copy() or None, rules, portfolio.units), "reset" in request.POST
    if form.is_valid() or (reset and "version" not in form.errors):
        try:
            edits = {} if reset else form.cleaned_data["edits"]
            changes.save_rules(
                portfolio, edits, form.fields["version"].clean(form["version"].data), request.user
            )
        except Conflict as conflict:
            form.data["version"] = conflict.version  # type: ignore[index]
            form.add_error(
                None, f"{conflict} The values now in force are marked. Save again to replace them."
            )
        else:
            messages.success(request, f"{'Reset' if reset else 'Saved'} the rules. Every state follows them.")
            return redirect("rules", pk)
    context = {
        "portfolio": portfolio,
        "form": form,
        "stored": rules.stored,
        "can_edit": portfolio.allows(request.user, Role.ENGINEER),
        "design_limits": {
            source: [(exposure, show(mm, "mm", portfolio.units, 2)) for exposure, mm in limits]
            for source, limits in DESIGN_LIMITS.items()
        }.items(),
    }
    return render(request, "inspection/rules.html", context)
