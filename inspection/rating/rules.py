"""The rules in force in a portfolio: the shipped ones, with its engineers' edits."""

from dataclasses import dataclass, replace
from typing import Any

from django.db.models import QuerySet

from inspection.models import RuleSet
from inspection.rating.standards import RULES, Rule, Setting

Edits = dict[str, dict[str, Any]]  # By rule: `source`, and values by the setting's name.
LENGTH_RANGE_MM = (0.01, 10_000)


@dataclass(frozen=True)
class Rules:
    by_key: dict[str, Rule]
    stored: RuleSet | None = None

    def __getitem__(self, key: str) -> Rule:
        return self.by_key[key]

    @property
    def version(self) -> int:
        return self.stored.pk if self.stored else 0

    def covering(self, material: str) -> dict[str, Rule]:
        """By kind of finding."""
        return {rule.kind: rule for rule in self.by_key.values() if material in rule.materials}


def rules_of(portfolio_id: int) -> Rules:
    return _last(RuleSet.objects.filter(portfolio=portfolio_id))


def rules_of_structure(structure_id: int) -> Rules:
    return _last(RuleSet.objects.filter(portfolio__structure=structure_id))


def _last(rule_sets: QuerySet[RuleSet]) -> Rules:
    stored = rule_sets.select_related("made_by").last()
    return Rules(edited(stored.edits if stored else {}), stored)


def edited(edits: Edits) -> dict[str, Rule]:
    return {rule.key: _edited(rule, edits.get(rule.key, {})) for rule in RULES}


def _edited(rule: Rule, edit: dict[str, Any]) -> Rule:
    settings = {name: replace(each, value=edit.get(name, each.value)) for name, each in rule.settings.items()}
    source = edit.get("source", rule.source)
    if settings != rule.settings and source == rule.source:
        source += ", with the owner's values"  # The standard must not be quoted for what it does not say.
    return replace(rule, settings=settings, source=source)


def problems(edits: Edits) -> dict[tuple[str, str], str]:
    """What is wrong with each setting, by the rule's key and the setting's name."""
    return {
        (rule.key, name): problem
        for rule in edited(edits).values()
        for name, setting in rule.settings.items()
        if (problem := _problem(setting, rule))
    }


def _problem(setting: Setting, rule: Rule) -> str:
    value = setting.value
    match setting.unit:
        case "state" if value not in (2, 3):
            return "Enter 2 or 3. A defect is not state 1, and state 4 is an engineer's to give."
        case "count" if value not in range(2, 101):
            return "Enter a whole number from 2 to 100."
        case "percent" if not 0 <= value <= 100:
            return "Enter a percentage from 0 to 100."
        case "mm" if not LENGTH_RANGE_MM[0] <= value <= LENGTH_RANGE_MM[1]:
            return "Enter a length from 0.01 mm (0.0004 in) to 10 m (393 in)."
    if setting.above and value <= rule[setting.above]:
        return f"This must be more than \u201c{rule.settings[setting.above].label}\u201d."
    return ""
