"""`soffit backup`, `restore`, `move` and `verify`."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from io import BufferedReader
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click
from tqdm import tqdm

from ml.errors import InputError
from soffit.cli.batch import say
from soffit.cli.serve import start_django

if TYPE_CHECKING:
    from soffit.backups.schema import Schema


class _Run:
    """Names each file that is missing or changed, and prints the counts at the end."""

    def __init__(self, progress: Callable[[], object]) -> None:
        self.progress, self.problems = progress, 0

    def report(self, problem: str) -> None:
        self.problems += 1
        say(problem)

    def finish(self, counts: dict[str, int], *, err: bool = False) -> None:
        click.echo(json.dumps(counts | {"problems": self.problems}), err=err)
        sys.exit(1 if self.problems else 0)


@contextmanager
def _running(doing: str) -> Iterator[_Run]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it clears up, as after Ctrl-C.
    start_django()
    from django.db import Error

    from inspection.outages import StorageUnavailable

    try:
        with tqdm(desc=doing, unit=" files", delay=2, disable=None) as bar:
            yield _Run(bar.update)
    except Error as error:
        raise InputError(f"{doing} stopped at the database (see DATABASE_URL): {error}") from error
    except StorageUnavailable as error:
        raise InputError(f"{doing} stopped at the file store (see SOFFIT_STORAGE_URL): {error}") from error
    except OSError as error:
        raise InputError(f"{doing} stopped: {error}") from error


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace FILE, once the new backup is whole.")
@click.option("--database-only", is_flag=True, help="For files that are backed up in another way.")
def backup(file: Path, overwrite: bool, database_only: bool) -> None:
    """Save the database and its files, while the site runs. With `-`, to standard output."""
    is_piped = str(file) == "-"
    if is_piped and sys.stdout.isatty():
        raise click.UsageError("A backup is not text. Name a file, or send it to one: > soffit.tar")
    if not file.parent.is_dir():
        raise InputError(f"There is no folder {file.parent}.")
    with _running("The backup") as run:
        from soffit.backups import saving

        schema = _schema_in_use()
        with (
            nullcontext(sys.stdout.buffer)
            if is_piped
            else saving.new_file(file, overwrite=overwrite) as stream
        ):
            if database_only:
                counts = saving.save_database(stream, schema)
            else:
                counts = saving.save(stream, schema, run.report, run.progress)
        _record("download", f"Backed the installation up to {'standard output' if is_piped else file}.")
    run.finish(counts, err=is_piped)


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--no-upgrade", is_flag=True, help="Leave the database for the release that made the backup.")
def restore(file: IO[bytes], no_upgrade: bool) -> None:
    """Restore a backup into an empty installation. With `-`, from standard input."""
    _restore(file, file.name, upgrade=not no_upgrade)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def move(folder: Path) -> None:
    """Copy a laptop's data FOLDER into this empty installation, such as one on PostgreSQL and S3."""
    if not (folder / "soffit.sqlite3").is_file():
        raise InputError(f"{folder} is not a data folder: it has no soffit.sqlite3.")
    laptop = {name: value for name, value in os.environ.items() if not name.startswith("SOFFIT_")}
    laptop |= {"SOFFIT_DATA": str(folder), "DATABASE_URL": ""}
    command = [sys.executable, "-P", "-m", "soffit", "backup", "-"]
    with subprocess.Popen(command, env=laptop, stdout=subprocess.PIPE) as source:
        try:
            assert isinstance(source.stdout, BufferedReader)
            if not source.stdout.peek():
                raise InputError(f"{folder} could not be read.")
            _restore(source.stdout, str(folder), upgrade=True)
        except (InputError, KeyboardInterrupt):
            source.kill()
            raise


@click.command()
@click.argument("file", type=click.File("rb"), required=False)
def verify(file: IO[bytes] | None) -> None:
    """Check every stored file against its hash. Given a backup FILE, check that instead."""
    with _running("The check") as run:
        from soffit.backups import files, restoring

        if file:
            count = restoring.check_backup(file, run.report, run.progress)
        else:
            count = files.check(_schema_in_use(), run.report, run.progress)
    run.finish({"files": count})


def _restore(stream: IO[bytes], source: str, *, upgrade: bool) -> None:
    with _running("The restore") as run:
        from django.core.management import call_command

        from soffit.backups import restoring

        counts = restoring.restore(stream, run.report, run.progress)
        if upgrade:
            say("Restored. If what follows is interrupted, `soffit up` finishes it.")
            call_command("migrate", verbosity=0, skip_checks=True)
        _record("change", f"Restored the installation from {source}.")
    run.finish(counts)


def _schema_in_use() -> "Schema":
    """A timed job with the wrong variables must not seem to succeed."""
    from soffit.backups.schema import Schema, applied

    if not (schema := Schema(applied())).in_use():
        raise InputError("This installation is empty. Are SOFFIT_DATA and DATABASE_URL the site's?")
    return schema


def _record(kind: str, text: str) -> None:
    """In the audit trail, which an earlier release's database may not have."""
    from assets import audit
    from soffit.backups.schema import is_up_to_date

    if is_up_to_date():
        audit.record(audit.Kind(kind), text)
