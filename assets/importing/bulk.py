"""Writing many rows. The ORM's bulk methods spend most of their time preparing values that need nothing."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import Model


def insert(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    _insert(model._meta.db_table, columns, rows)


def _insert(table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    target = f"{table} ({', '.join(map(connection.ops.quote_name, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", rows)


def update(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Each row ends with its id."""
    if not rows:
        return
    table, names = model._meta.db_table, [*map(connection.ops.quote_name, columns)]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # One statement, since each is a journey to the server.
            cursor.execute(f"CREATE TEMP TABLE changed AS SELECT {', '.join(names)}, id FROM {table} LIMIT 0")
            _insert("changed", (*columns, "id"), rows)
            settings = ", ".join(f"{name} = changed.{name}" for name in names)
            cursor.execute(
                f"UPDATE {table} SET {settings} FROM changed "
                f"WHERE {table}.id = changed.id AND {table}.id = ANY(%s)",  # The list lets it use the index.
                [[row[-1] for row in rows]],
            )
            cursor.execute("DROP TABLE changed")
        else:
            cursor.executemany(
                f"UPDATE {table} SET {', '.join(f'{n} = %s' for n in names)} WHERE id = %s", rows
            )
