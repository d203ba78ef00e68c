"""Multiplying rows inside the database, which is a hundred times quicker than saving them."""

from typing import Any

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max, Min, Model, QuerySet


@transaction.atomic
def copy(originals: list[QuerySet[Any]], times: int, **columns: str) -> None:
    """Copies refer to each other as the originals do.

    `columns` gives SQL for some, as in `photo_name`. There `k` counts from 1, and `{id}` is the new id.
    """
    shifts: dict[type[Model], str] = {}
    for rows in originals:
        first, last = rows.aggregate(Min("pk"), Max("pk")).values()
        if first is not None:
            top = rows.model.objects.aggregate(top=Max("pk"))["top"]
            shifts[rows.model] = f" + {top - last} + k * {last - first + 1}"
    statements = []
    for rows in (rows for rows in originals if rows.model in shifts):
        meta, values = rows.model._meta, {}
        for field in meta.concrete_fields:
            shift = shifts.get(field.related_model or (field.primary_key and rows.model), "")
            given = columns.get(f"{meta.model_name}_{field.column}", f'o."{field.column}"{shift}')
            values[f'"{field.column}"'] = given.format(id=f"(o.id{shifts[rows.model]})")
        # The ids are fixed first, because the copies may well meet the same conditions.
        ids = ",".join(map(str, rows.values_list("pk", flat=True)))
        statements.append(
            f"WITH RECURSIVE series(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM series WHERE k < {times}) "
            f"INSERT INTO {meta.db_table} ({', '.join(values)}) SELECT {', '.join(values.values())} "
            f"FROM series CROSS JOIN {meta.db_table} o WHERE o.{meta.pk.column} IN ({ids})"
        )
    with connection.cursor() as cursor:
        for sql in statements + connection.ops.sequence_reset_sql(no_style(), list(shifts)) if times else ():
            cursor.execute(sql)
