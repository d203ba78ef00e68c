"""The database refuses to change or remove a line. A migration that rebuilds the table must `guard`."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

TABLE = "assets_auditentry"
REFUSAL = "The audit trail is append-only."
_GUARD = {
    "sqlite": [
        f"CREATE TRIGGER audit_no_{verb} BEFORE {verb} ON {TABLE} BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
        for verb in ("update", "delete")
    ],
    "postgresql": [
        "CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{REFUSAL}'; END $$",
        f"CREATE TRIGGER audit_no_change BEFORE UPDATE OR DELETE ON {TABLE} "
        "FOR EACH ROW EXECUTE FUNCTION audit_refuse()",
        f"CREATE TRIGGER audit_no_truncate BEFORE TRUNCATE ON {TABLE} EXECUTE FUNCTION audit_refuse()",
    ],
}
_UNGUARD = {
    "sqlite": ["DROP TRIGGER audit_no_update", "DROP TRIGGER audit_no_delete"],
    "postgresql": ["DROP FUNCTION audit_refuse CASCADE"],
}


def guard() -> None:
    _run(_GUARD)


def unguard() -> None:
    _run(_UNGUARD)


@contextmanager
def lifted() -> Iterator[None]:
    """For emptying the whole database. It is one transaction, so no other connection finds the trail open."""
    with transaction.atomic():
        unguard()
        yield
        guard()


def _run(statements: dict[str, list[str]]) -> None:
    with connection.cursor() as cursor:
        for statement in statements[connection.vendor]:
            cursor.execute(statement)
