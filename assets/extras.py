"""Changing the owner's own columns by hand."""

from django.db import transaction

from assets.models import ColumnSet, ExtraColumns, Structure


def extras_of(structure: Structure) -> dict[str, str]:
    row = ExtraColumns.objects.filter(structure=structure).select_related("columns").first()
    return row.by_name if row else {}


@transaction.atomic
def set_extras(structure: Structure, changes: dict[str, str]) -> None:
    """The columns that are not named stay as they are."""
    Structure.objects.filter(pk=structure.pk).change()  # Its lock keeps an import out.
    values = extras_of(structure) | changes
    columns = ColumnSet.of(structure.portfolio_id, values)
    ExtraColumns.objects.update_or_create(
        structure=structure, defaults={"columns": columns, "packed": ExtraColumns.pack(values.values())}
    )
