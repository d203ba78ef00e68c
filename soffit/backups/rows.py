"""A table's rows as JSON that means the same on every database, and back.

Django's `dumpdata` will not do: it cuts times to milliseconds, confuses JSON's null with SQL's, and knows
only today's models.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, connection, models, transaction
from django.db.models.functions import Cast

from ml.errors import InputError
from soffit.backups.archive import Damaged
from soffit.backups.schema import Table

BATCH_CHARACTERS = 2**20
_quote = connection.ops.quote_name
_AS_TEXT = (models.DateField, models.DecimalField, models.TimeField, models.UUIDField, models.DurationField)


def batches(table: Table) -> Iterator[dict[str, Any]]:
    """The last, which may have no rows, tells the highest id ever given out."""
    fields = _fields(table)
    head = {"table": table._meta.db_table, "columns": [field.column for field in fields]}
    columns = [
        Cast(field.name, models.TextField()) if isinstance(field, models.JSONField) else field.attname
        for field in fields
    ]
    rows, size = [], 0
    for values in table._base_manager.order_by(table._meta.pk.attname).values_list(*columns).iterator(200):
        rows.append([_portable(value) for value in values])
        size += sum(len(value) if isinstance(value, str) else 8 for value in rows[-1])
        if size >= BATCH_CHARACTERS:
            yield head | {"rows": rows}
            rows, size = [], 0
    yield head | {"rows": rows, "last_id": _last_id(table)}


def clear(table: Table) -> None:
    if table._base_manager.exists():
        with connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {_quote(table._meta.db_table)}")


def insert(table: Table, batch: dict[str, Any]) -> None:
    """Below the ORM, which would stamp new times on the rows."""
    name, fields = table._meta.db_table, {field.column: field for field in _fields(table)}
    try:
        if sorted(batch["columns"]) != sorted(fields):
            raise ValueError("they have other columns than its migrations give")
        readers = [_reader(fields[column]) for column in batch["columns"]]
        rows = [
            [None if value is None else read(value) for read, value in zip(readers, row, strict=True)]
            for row in batch["rows"]
        ]
        last_id = int(batch.get("last_id") or 0)
    except (ArithmeticError, KeyError, TypeError, ValueError, ValidationError) as error:
        raise Damaged(f"the rows of {name} cannot be read ({error})") from error
    columns, places = ", ".join(map(_quote, batch["columns"])), ", ".join(["%s"] * len(fields))
    sql = f"INSERT INTO {_quote(name)} ({columns}) VALUES ({places})"
    refusals = (DataError, IntegrityError, OverflowError, UnicodeError)
    with connection.cursor() as cursor:
        try:
            with transaction.atomic():
                cursor.executemany(sql, rows)
        except refusals:  # Such as text that is too long, which only SQLite lets pass. Find whose it is.
            for row in rows:
                try:
                    cursor.execute(sql, row)
                except refusals as error:
                    key = row[batch["columns"].index(table._meta.pk.column)]
                    raise InputError(f"The database refuses row {key!r} of {name}: {error}") from error
    if last_id and table._meta.auto_field:
        _set_last_id(table, last_id)


def _fields(table: Table) -> list[Any]:
    return [field for field in table._meta.local_concrete_fields if not field.generated]


def _portable(value: Any) -> Any:
    if value is None or isinstance(value, int | float | str):
        return value
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _reader(field: Any) -> Callable[[Any], Any]:
    """From `_portable`'s value to the database's."""
    if field.is_relation:
        return _reader(field.target_field)
    if isinstance(field, models.JSONField | models.FileField):
        return str
    if isinstance(field, models.BinaryField):
        return b64decode
    if isinstance(field, _AS_TEXT):
        return lambda text: field.get_db_prep_save(field.to_python(text), connection)
    return field.get_prep_value


def _last_id(table: Table) -> int | None:
    """So that the id of a deleted row, which links and the history may still name, is not used again."""
    if not (key := table._meta.auto_field):
        return None
    name = table._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [name])
        else:
            sql = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(sql, [_quote(name), key.column])
        given = cursor.fetchone()[0]
    return max(given or 0, table._base_manager.aggregate(last=models.Max("pk"))["last"] or 0)


def _set_last_id(table: Table, last_id: int) -> None:
    name = table._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [name])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [name, last_id])
        else:
            sql = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            cursor.execute(sql, [_quote(name), table._meta.auto_field.column, last_id])
