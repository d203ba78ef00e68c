"""Recording each row that is added, changed or removed, with its values before and after.

What is part of a survey or a specimen is left to their histories, which write to the trail too.
"""

from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db.models import Model, signals

from assets.audit import Kind, change_of, record, shown
from inspection.roads.models import RoadRun


@dataclass(frozen=True)
class Watched:
    kind: str = Kind.CHANGE
    noun: str = ""  # Where the model's own name will not do.
    fields: tuple[str, ...] = ()  # Where they are not the editable ones.
    also: tuple[str, ...] = ()
    has_history: bool = False  # It tells of the changes after the first.


WATCHED = {
    "accounts.User": Watched(
        Kind.ACCOUNT, "account", ("username", "email", "is_active", "is_superuser", "identity")
    ),
    "accounts.Token": Watched(Kind.TOKEN, fields=("user",)),
    "assets.Portfolio": Watched(also=("logo",)),
    "assets.Membership": Watched(Kind.MEMBER, "member", ("role",)),
    "assets.Structure": Watched(also=("archived_at", "line")),
    "assets.Element": Watched(),
    "assets.Rating": Watched(),
    "inspection.Action": Watched(),
    "inspection.Priorities": Watched(noun="worklist's settings"),
    "inspection.RuleSet": Watched(noun="rules", fields=("edits",)),
    "inspection.Survey": Watched(has_history=True),
    "roads.RoadRun": Watched(noun="drive", fields=RoadRun.SETTINGS),
    "roads.RoadFile": Watched(noun="file", fields=("sha256", "size")),
}
_UNSAID = ("id", "portfolio", "structure", "made_by")  # Every line says these anyway.


def watch() -> None:
    for label in WATCHED:
        model = apps.get_model(label)
        signals.pre_save.connect(_before_saving, model)
        signals.post_save.connect(_saved, model)
        signals.pre_delete.connect(_removing, model)


def _before_saving(instance: Any, raw: bool, update_fields: frozenset[str] | None, **_: Any) -> None:
    names = {field.name for field in _fields(instance)}
    may_change = update_fields is None or not names.isdisjoint(update_fields)
    is_wanted = may_change and not (raw or WATCHED[instance._meta.label].has_history)
    instance._audited = _values(instance) if is_wanted and instance.pk else {}


def _saved(instance: Any, created: bool, raw: bool, **_: Any) -> None:
    watched, before = WATCHED[instance._meta.label], instance._audited
    if created and not raw:
        _record("Added", instance)
    elif before:
        after = _values(instance)
        if said := [change_of(name, old, after[name]) for name, old in before.items() if old != after[name]]:
            record(watched.kind, f"Changed {'; '.join(said)}.", instance)
    # Django keeps a new password here until it is saved, but not one that is only hashed anew.
    if not created and getattr(instance, "_password", None) is not None:
        record(watched.kind, "Set a new password.", instance)


def _removing(instance: Model, **_: Any) -> None:
    _record("Removed", instance)


def _record(verb: str, row: Model) -> None:
    watched = WATCHED[row._meta.label]
    said = [f"{name} {shown(value)}" for name, value in _values(row).items() if value not in (None, "")]
    noun = watched.noun or row._meta.verbose_name
    record(watched.kind, f"{verb} the {noun}: {'; '.join(said)}.", row)


def _fields(row: Model) -> list[Any]:
    watched = WATCHED[row._meta.label]
    editable = (each.name for each in row._meta.concrete_fields if each.editable and each.name not in _UNSAID)
    return [row._meta.get_field(name) for name in (*(watched.fields or editable), *watched.also)]


def _values(row: Model) -> dict[str, Any]:
    """As stored, by label."""
    stored = type(row)._base_manager.filter(pk=row.pk).first()
    values = {field: getattr(stored, field.name) for field in _fields(row)} if stored else {}
    return {
        str(field.verbose_name): dict(field.choices).get(value, value) if field.choices else value
        for field, value in values.items()
    }
