from typing import Any

from django.db import migrations


def mark_rated(apps: Any, _: Any) -> None:
    """A blank material used to say that a photo had to be rated again."""
    rated = apps.get_model("inspection.PhotoState").objects.exclude(material="")
    apps.get_model("inspection.Photo").objects.filter(pk__in=rated.values("pk")).update(is_rated=True)


def blank_unrated(apps: Any, _: Any) -> None:
    states = apps.get_model("inspection.PhotoState").objects.filter(photo__is_rated=False)
    states.exclude(photo__survey__stage="signed").update(material="")


class Migration(migrations.Migration):
    dependencies = [("inspection", "0006_totals")]

    operations = [migrations.RunPython(mark_rated, blank_unrated)]
