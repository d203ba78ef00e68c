"""Changing the owner's own columns by hand."""

from django.db import transaction

from assets import audit
from assets.models import ColumnSet, ExtraColumns, Structure


def extras_of(structure: Structure) -> dict[str, str]:
    row = ExtraColumns.objects.filter(structure=structure).select_related("columns").first()
    return row.by_name if row else {}


@transaction.atomic
def set_extras(structure: Structure, changes: dict[str, str]) -> None:
    """The columns that are not named stay as they are."""
    Structure.objects.filter(pk=structure.pk).change()  # Its lock keeps an import out.
    before = extras_of(structure)
    values = before | changes
    columns = ColumnSet.of(structure.portfolio_id, values)
    ExtraColumns.objects.update_or_create(
        structure=structure, defaults={"columns": columns, "packed": ExtraColumns.pack(values.values())}
    )
    said = (audit.change_of(name, before.get(name), value) for name, value in changes.items())
    audit.record(audit.Kind.CHANGE, f"Changed {'; '.join(said)}.", structure)
