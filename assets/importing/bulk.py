"""Many rows at once. The ORM spends most of its time on them preparing values that need nothing."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from django.db import connection
from django.db.models import BooleanField, Expression, F, Func, Model


class Among(Func):
    """Like `__in`, with all the values in one parameter."""

    output_field = BooleanField()

    def __init__(self, expression: str | Expression, values: Collection[int] | Collection[str]) -> None:
        super().__init__(F(expression) if isinstance(expression, str) else expression)
        self._values = values

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> tuple[str, tuple[Any, ...]]:
        sql, params = compiler.compile(self.source_expressions[0])
        return f"{sql} IN (SELECT value FROM json_each(%s))", (*params, json.dumps(list(self._values)))

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        sql, params = compiler.compile(self.source_expressions[0])
        kind = "text" if any(isinstance(each, str) for each in self._values) else "bigint"
        # Shown the values, the planner weighs each, and then often reads the whole table for every batch.
        return f"{sql} = ANY((SELECT %s::{kind}[])::{kind}[])", (*params, _array(self._values))


def _array(values: Collection[int] | Collection[str]) -> str:
    """As PostgreSQL writes one. No text in it can hold a NUL, so that keeps them apart meanwhile."""
    joined = "\0".join(map(str, values)).replace("\\", "\\\\").replace('"', '\\"')
    return '{"' + joined.replace("\0", '","') + '"}' if values else "{}"


def insert(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    if rows:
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
    """Each row ends with its primary key."""
    if not rows:
        return
    table, names = model._meta.db_table, [*map(connection.ops.quote_name, columns)]
    key = str(model._meta.pk.column)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # One statement, since each is a journey to the server.
            cursor.execute(
                f"CREATE TEMP TABLE changed AS SELECT {', '.join(names)}, {key} FROM {table} LIMIT 0"
            )
            _insert("changed", (*columns, key), rows)
            settings = ", ".join(f"{name} = changed.{name}" for name in names)
            cursor.execute(
                f"UPDATE {table} SET {settings} FROM changed "
                f"WHERE {table}.{key} = changed.{key} AND {table}.{key} = ANY(%s)",
                [_array([row[-1] for row in rows])],  # The list lets it use the index.
            )
            cursor.execute("DROP TABLE changed")
        else:
            cursor.executemany(
                f"UPDATE {table} SET {', '.join(f'{n} = %s' for n in names)} WHERE {key} = %s", rows
            )
