"""Restoring a backup into an empty installation: all of it, or nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import IntegrityError, connection, transaction

from ml.errors import InputError
from soffit.backups import rows
from soffit.backups.archive import Damaged, Member, Reader
from soffit.backups.files import Progress, is_ours, sha256_of
from soffit.backups.schema import Schema, applied


def restore(stream: IO[bytes], report: Callable[[str], object], progress: Progress) -> dict[str, int]:
    """It leaves the database as the backup's release had it, for the caller to migrate."""
    archive = Reader(stream)
    schema = schema_of(archive)
    _require_empty(Schema(applied()))
    schema.impose()
    counts, waiting = {"rows": 0, "files": 0}, set(schema.tables)
    with transaction.atomic(), _taking_back_on_failure() as store:
        if connection.vendor == "postgresql":  # Against a second restore. SQLite has one writer anyway.
            connection.cursor().execute("LOCK TABLE django_migrations IN EXCLUSIVE MODE")
        _require_empty(schema)
        for table in schema.tables.values():
            rows.clear(table)
        for member in archive.members():
            folder, _, name = member.name.partition("/")
            if folder == "files" and is_ours(name):
                store(name, member)
                counts["files"] += 1
                progress()
            elif folder == "tables" and (table := schema.tables.get(name.partition("/")[0])):
                rows.insert(table, batch := member.as_json())
                counts["rows"] += len(batch["rows"])
                waiting.discard(table._meta.db_table)
            else:
                raise Damaged(f"{member.name!r} has no place in it")
        if waiting:
            raise Damaged(f"it lacks the table {min(waiting)}")
        try:
            connection.check_constraints()
        except IntegrityError as error:
            raise Damaged(f"a row refers to one that is not there ({error})") from error
    _report_noted(archive, report)
    return counts


def check_backup(stream: IO[bytes], report: Callable[[str], object], progress: Progress) -> int:
    """Read all of it and change nothing. Returns how many files it holds."""
    archive, count = Reader(stream), 0
    schema_of(archive)
    for member in archive.members():
        if member.name.startswith("files/"):
            count += 1
            progress()
    _report_noted(archive, report)
    return count


def schema_of(archive: Reader) -> Schema:
    try:
        migrations = {(str(app), str(name)) for app, name in archive.about["migrations"]}
    except (KeyError, TypeError, ValueError) as error:
        raise Damaged("it does not list its migrations") from error
    return Schema(migrations, "The backup")


def _report_noted(archive: Reader, report: Callable[[str], object]) -> None:
    noted = archive.outcome.get("problems")
    for problem in noted if isinstance(noted, list) else []:
        report("When the backup was made: " + "".join(filter(str.isprintable, str(problem))))


def _require_empty(schema: Schema) -> None:
    if used := schema.in_use():
        raise InputError(
            f"This installation is not empty: it has rows in {', '.join(used[:3])}. "
            "Choose a new data folder (SOFFIT_DATA), or a new database (DATABASE_URL)."
        )


@contextmanager
def _taking_back_on_failure() -> Iterator[Callable[[str, Member], None]]:
    """A file that is there already, as after a restore that was killed, is never replaced or deleted."""
    with TemporaryFile("w+", encoding="utf-8") as added:

        def store(name: str, member: Member) -> None:
            if not default_storage.exists(name):
                print(name, file=added)
                default_storage.save(name, File(member.content))
                return
            with default_storage.open(name) as file:
                if sha256_of(name, file) != member.sha256:
                    raise InputError(f"The file store is not empty: its {name} differs from the backup's.")

        try:
            yield store
        except BaseException:
            added.seek(0)
            for line in added:
                default_storage.delete(line.rstrip("\n"))
            raise
