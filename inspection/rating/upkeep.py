"""Keeping states true after what happens outside `changing`: edits in `assets`, upgrades, and time."""

from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Exists, OuterRef
from django.utils import timezone

from assets.models import Element, Structure
from inspection.models import Matching, Photo, Survey, Totals
from inspection.rating.photos import assumed_material, out_of_date, unrated
from inspection.rating.totals import add_up
from inspection.summary import locked, refresh, write_due_summary


def catch_up() -> None:
    """For what sends no signal, such as a bulk import or the arrival of a survey's date."""
    due = Survey.objects.filter(refresh_on__lte=timezone.localdate()).order_by().values_list("structure")
    jobs = Matching.objects.order_by().values_list("structure")
    of_other_material = jobs.exclude(material=assumed_material("structure__"))
    stale = due.union(unrated().order_by().values_list("survey__structure"), of_other_material)
    for (structure_id,) in sorted(stale):
        refresh(structure_id)
    unmatched = Photo.objects.filter(matching=Photo.Matching.NEW).order_by().values_list("survey__structure")
    for (structure_id,) in unmatched.exclude(survey__structure__in=jobs).distinct():
        refresh(structure_id)
    for (structure_id,) in jobs.filter(is_summary_due=True):
        write_due_summary(structure_id)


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
        totalled = Totals.objects.filter(survey=OuterRef("pk"))
        for survey in Survey.objects.filter(
            Exists(Photo.objects.filter(survey=OuterRef("pk"))), ~Exists(totalled)
        ):
            with locked(survey.structure_id):
                add_up(survey.photos.all())
        catch_up()
