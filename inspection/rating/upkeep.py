"""Keeping states true after what happens outside `changing`: edits in `assets`, upgrades, and time."""

from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from assets.models import Element, Structure
from inspection.models import Matching, Photo, Survey
from inspection.rating.photos import out_of_date
from inspection.summary import refresh


def catch_up() -> None:
    """For what sends no signal, such as a bulk import or the arrival of a survey's date."""
    due = Survey.objects.filter(refresh_on__lte=timezone.localdate()).order_by().values_list("structure")
    for (structure_id,) in sorted(due.union(out_of_date().order_by().values_list("survey__structure"))):
        refresh(structure_id)
    unmatched = Photo.objects.filter(matching=Photo.Matching.NEW).order_by().values_list("survey__structure")
    for (structure_id,) in unmatched.exclude(
        survey__structure__in=Matching.objects.values("structure")
    ).distinct():
        refresh(structure_id)


def after_element_change(instance: Element, **_: Any) -> None:
    if Survey.objects.filter(structure=instance.structure_id).exists():
        refresh(instance.structure_id)


def after_structure_change(instance: Structure, created: bool, **_: Any) -> None:
    if not created and out_of_date().filter(survey__structure=instance).exists():
        refresh(instance.pk)


def after_migrating(**_: Any) -> None:
    """Not a migration, which could not use today's rules. It waits until the schema is today's too."""
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        catch_up()
