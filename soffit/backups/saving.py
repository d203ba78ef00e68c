"""Making a backup while the site runs."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO

from django.utils import timezone

from ml.errors import InputError
from soffit.backups import rows
from soffit.backups.archive import Writer
from soffit.backups.files import Ledger, Progress, settled_snapshot
from soffit.backups.schema import Schema, snapshot

MAX_NOTED_PROBLEMS = 1000


def save(
    stream: IO[bytes], schema: Schema, report: Callable[[str], object], progress: Progress
) -> dict[str, int]:
    """A file that is missing or changed is reported. It must not keep the rest from being saved.

    A file is stored before the row that refers to it, so those of the snapshot are all there after it.
    """
    archive = _begin(stream, schema)
    with closing(Ledger(lambda name, file: archive.add(f"files/{name}", file), progress)) as ledger:
        with settled_snapshot(schema, ledger):
            row_count = _add_rows(archive, schema)
        ledger.take_the_rest()
        noted: list[str] = []
        for problem in ledger.problems():
            report(problem)
            if len(noted) < MAX_NOTED_PROBLEMS:
                noted.append(problem)
    archive.finish({"problems": noted})
    return {"rows": row_count, "files": ledger.count}


def save_database(stream: IO[bytes], schema: Schema) -> dict[str, int]:
    archive = _begin(stream, schema)
    with snapshot():
        row_count = _add_rows(archive, schema)
    archive.finish({"problems": []})
    return {"rows": row_count, "files": 0}


@contextmanager
def new_file(path: Path, *, overwrite: bool = False) -> Iterator[IO[bytes]]:
    """It gets its name once it is whole and on the disk. Only its owner can read it."""

    def check_is_free() -> None:
        if path.exists() and not (overwrite and path.is_file()):
            raise InputError(f"{path} exists. Choose another name, or replace a file with --overwrite.")

    check_is_free()
    unfinished = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        unfinished.touch(mode=0o600, exist_ok=False)
        with unfinished.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        check_is_free()
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _begin(stream: IO[bytes], schema: Schema) -> Writer:
    made = {"soffit": version("soffit"), "made_at": timezone.now().isoformat(timespec="seconds")}
    return Writer(stream, made | {"migrations": sorted(schema.migrations)})


def _add_rows(archive: Writer, schema: Schema) -> int:
    count = 0
    for name, table in schema.tables.items():
        for number, batch in enumerate(rows.batches(table)):
            archive.add_json(f"tables/{name}/{number}.json", batch)
            count += len(batch["rows"])
    return count
