"""The database's tables as some set of migrations leaves them, which may be an earlier release's."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from ml.errors import InputError

Migrations = set[tuple[str, str]]
Table = Any  # A model as migrations know it: with its fields, and none of its methods.

# Who is signed in or locked out, and which workers are alive, matter only where and when they were stored.
PASSING_APPS = {"axes", "operations", "sessions"}
# Installed only with OpenID Connect, and their tables stay empty.
OPTIONAL_APPS = {"account", "socialaccount"}
# Every migrated database has rows in these.
BUILT_IN_TABLES = {"auth_permission", "django_content_type"}


def applied() -> Migrations:
    return {key for key in MigrationRecorder(connection).applied_migrations() if key[0] not in OPTIONAL_APPS}


def is_up_to_date() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


class Schema:
    def __init__(self, migrations: Migrations, whose: str = "The database") -> None:
        loader = MigrationLoader(None)
        squashed = {node: set(each.replaces) for node, each in loader.replacements.items()}
        if unknown := migrations.difference(loader.graph.nodes, *squashed.values()):
            raise InputError(
                f"{whose} is from a newer Soffit: it has the migration {'.'.join(min(unknown))!r}. "
                "Upgrade this one first."
            )
        self.migrations = migrations
        self._nodes = {node for node in loader.graph.nodes if squashed.get(node, {node}) <= migrations}
        if (
            gaps := {each.key for node in self._nodes for each in loader.graph.node_map[node].parents}
            - self._nodes
        ):
            raise InputError(f"{whose} lacks the migration {'.'.join(min(gaps))!r}, but has later ones.")
        apps = _models_after(frozenset(self._nodes))
        self.tables: dict[str, Table] = {
            model._meta.db_table: model
            for model in apps.get_models(include_auto_created=True)
            if model._meta.managed and not model._meta.proxy and model._meta.app_label not in PASSING_APPS
        }

    def in_use(self) -> list[str]:
        """The tables that hold anybody's data."""
        ours = self.tables.keys() - BUILT_IN_TABLES
        return [name for name in sorted(ours) if self.tables[name]._base_manager.exists()]

    def impose(self) -> None:
        """Migrate backwards and forwards until the database has these tables. It sends no signals."""
        loader = MigrationLoader(connection)
        graph, done = loader.graph, loader.applied_migrations.keys()
        order = dict.fromkeys(node for leaf in graph.leaf_nodes() for node in graph.forwards_plan(leaf))
        surplus = [node for node in order if node in done - self._nodes and node[0] not in OPTIONAL_APPS]
        lacking = [node for node in order if node in self._nodes - done]
        for nodes, backwards in ((surplus[::-1], True), (lacking, False)):
            if plan := [(graph.nodes[node], backwards) for node in nodes]:
                MigrationExecutor(connection).migrate([], plan=plan)


@cache
def _models_after(nodes: frozenset[tuple[str, str]]) -> Any:
    return MigrationLoader(None).project_state(sorted(nodes)).apps


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query sees one moment, and nobody waits. On SQLite, `atomic` would take the write lock."""
    begin = {"postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", "sqlite": "BEGIN DEFERRED"}
    with connection.cursor() as cursor:
        cursor.execute(begin[connection.vendor])
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
