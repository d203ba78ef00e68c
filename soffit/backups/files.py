"""Going through the file store, and comparing what is there with what should be."""

import hashlib
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain
from typing import IO

from django.core.files.storage import default_storage

from inspection.videos import parts
from ml.errors import InputError
from soffit.backups import references
from soffit.backups.references import Reference
from soffit.backups.schema import Schema, applied, snapshot

Progress = Callable[[], object]  # Called for each file.

MAX_SNAPSHOTS = 10
REMADE_FOLDER = "copies"  # Thumbnails, previews and tiles.
_NAMED_BY_HASH = re.compile(r"(?:^|/)([0-9a-f]{64})(?:\.\w+)?$")


def is_ours(name: str) -> bool:
    """Whether it stays inside the store on every system. It rules out what file managers leave, too."""
    return bool(re.fullmatch(r"(\w[\w.+=@-]{0,254}/){1,16}\w[\w.+=@-]{0,254}", name))


def stored_names(folder: str = "") -> Iterator[str]:
    """Without the files that are made again when missing, or are still being written."""
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (folder + file for file in files if is_ours(folder + file) and not file.endswith(".part"))
        for inner in folders:
            if folder + inner != REMADE_FOLDER and is_ours(f"{folder}{inner}/file"):
                yield from stored_names(f"{folder}{inner}/")


def sha256_of(_name: str, content: IO[bytes]) -> str:
    return hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]


class Ledger:
    """The files that were read, and those that should have been. It is on disk: there may be millions."""

    def __init__(self, read: Callable[[str, IO[bytes]], str], progress: Progress) -> None:
        """`read` is given each file once, and returns its SHA-256."""
        self._read, self._progress = read, progress
        self._database = sqlite3.connect("")  # A temporary file.
        self._database.execute("CREATE TABLE found (name TEXT PRIMARY KEY, sha256 TEXT)")
        self._database.execute("CREATE TABLE expected (name TEXT, owner TEXT, sha256 TEXT)")
        self.count = 0

    def close(self) -> None:
        self._database.close()

    def take(self, name: str) -> bool:
        """False if there is no such file."""
        if self._database.execute("SELECT 1 FROM found WHERE name = ?", [name]).fetchone():
            return True
        try:
            file = default_storage.open(name)
        except FileNotFoundError:
            return False
        with file:
            self._database.execute("INSERT INTO found VALUES (?, ?)", [name, self._read(name, file)])
        self.count += 1
        self._progress()
        return True

    def expect(self, wanted: Iterable[Reference]) -> None:
        self._database.executemany("INSERT INTO expected VALUES (?, ?, ?)", wanted)

    def take_the_rest(self) -> None:
        for name in stored_names():
            self.take(name)
        for (name,) in self._database.execute("SELECT name FROM expected"):
            if is_ours(name):
                self.take(name)

    def problems(self) -> Iterator[str]:
        for name, owner, recorded, found in self._database.execute(
            "SELECT name, owner, expected.sha256, found.sha256 FROM expected LEFT JOIN found USING (name)"
        ):
            if found is None:
                yield f"{name} is missing. It belongs to {owner}."
            elif found != (recorded or _hash_in(name) or found):
                yield f"{name} has changed. It belongs to {owner}."
        for name, found in self._database.execute(
            "SELECT * FROM found WHERE name NOT IN (SELECT name FROM expected)"
        ):
            if found != (_hash_in(name) or found):
                yield f"{name} has changed."


def _hash_in(name: str) -> str:
    return match[1] if (match := _NAMED_BY_HASH.search(name)) else ""


@contextmanager
def settled_snapshot(schema: Schema, ledger: Ledger) -> Iterator[None]:
    """A moment of the database whose fleeting files the ledger has taken, and whose others it expects.

    A file may be deleted between that moment and its turn. The next moment then does not refer to it,
    whereas one that is really lost is missing from both.
    """
    earlier: set[str] = set()
    for _ in range(MAX_SNAPSHOTS):
        with snapshot():
            if applied() != schema.migrations:
                raise InputError("The database is being migrated. Try again when that is done.")
            missing = {each.name for each in references.fleeting(schema) if not ledger.take(each.name)}
            if missing <= earlier:
                ledger.expect(chain(references.fleeting(schema), references.lasting(schema)))
                yield
                return
        earlier = missing
    raise InputError("Files keep being deleted before they can be read. Try again when the site is quieter.")


def check(schema: Schema, report: Callable[[str], object], progress: Progress) -> int:
    """Read every stored file, report each that is missing or changed, and return how many were read."""
    with closing(Ledger(sha256_of, progress)) as ledger:
        with settled_snapshot(schema, ledger):
            whole = [file for file in references.in_parts(schema) if file.received == file.size]
        ledger.take_the_rest()
        for problem in ledger.problems():
            report(problem)
    for file in whole:
        # One that lacks a part has been reported already, or a worker has just finished with it.
        if not parts.is_intact(file) and all(map(default_storage.exists, references.part_names(file))):
            report(f"The parts of {references.owner(file)} have changed.")
    return ledger.count
