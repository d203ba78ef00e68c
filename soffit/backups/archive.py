"""The backup's container: a plain tar stream, written and read once from start to end.

`backup.json` comes first and `end.json` last. Each member's header holds its SHA-256, and `end.json`
holds a digest of all their names and hashes, so none can be changed, lost or moved unnoticed.
"""

import hashlib
import io
import json
import tarfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from ml.errors import InputError

# Raise it for a change that earlier releases would misread. Every earlier format must stay readable.
FORMAT = 1
FIRST, LAST = "backup.json", "end.json"
BLOCK_BYTES = 2**20
IN_MEMORY_BYTES = 16 * 2**20
MAX_HEADER_BYTES = 2**14
MAX_JSON_BYTES = 256 * 2**20  # PostgreSQL's limit for one JSON value.


class Damaged(InputError):
    def __init__(self, how: str) -> None:
        super().__init__(f"The backup is damaged, or was not made by Soffit: {how}.")


@dataclass(frozen=True)
class Member:
    name: str
    content: IO[bytes]
    size: int
    sha256: str

    def as_json(self) -> dict[str, Any]:
        if self.size > MAX_JSON_BYTES:
            raise Damaged(f"{self.name!r} is over {MAX_JSON_BYTES // 2**20} MiB")
        try:
            return dict(json.load(self.content))
        except (ValueError, TypeError, RecursionError) as error:
            raise Damaged(f"{self.name!r} is not a JSON object") from error


@contextmanager
def spooled(name: str, source: IO[bytes]) -> Iterator[Member]:
    """A copy, so that its size and hash are known before any of it is passed on."""
    digest = hashlib.sha256()
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as copy:
        while block := source.read(BLOCK_BYTES):
            digest.update(block)
            copy.write(block)
        size = copy.tell()
        copy.seek(0)
        yield Member(name, copy, size, digest.hexdigest())


def _line(member: Member) -> bytes:
    return json.dumps([member.name, member.sha256]).encode()


class Writer:
    def __init__(self, stream: IO[bytes], about: dict[str, Any]) -> None:
        self._stream, self._digest = stream, hashlib.sha256()
        self.add_json(FIRST, {"format": FORMAT, **about})

    def add(self, name: str, source: IO[bytes]) -> str:
        """Its SHA-256. Not through `TarFile`, which keeps every header in memory."""
        with spooled(name, source) as member:
            header = tarfile.TarInfo(name)
            header.size, header.mtime, header.mode = member.size, int(time.time()), 0o600
            header.pax_headers = {"comment": member.sha256}
            self._stream.write(header.tobuf(tarfile.PAX_FORMAT))
            while block := member.content.read(BLOCK_BYTES):
                self._stream.write(block)
            self._stream.write(bytes(-member.size % tarfile.BLOCKSIZE))
        self._digest.update(_line(member))
        return member.sha256

    def add_json(self, name: str, value: dict[str, Any]) -> None:
        self.add(name, io.BytesIO(json.dumps(value, separators=(",", ":")).encode()))

    def finish(self, outcome: dict[str, Any]) -> None:
        self.add_json(LAST, {"digest": self._digest.hexdigest(), **outcome})
        self._stream.write(bytes(2 * tarfile.BLOCKSIZE))
        self._stream.flush()


class _PlainFile(tarfile.TarInfo):
    def _proc_member(self, tar: tarfile.TarFile) -> tarfile.TarInfo:
        """`tarfile`'s hook for subclasses, called before it reads an extended header into memory."""
        is_header = self.type == tarfile.XHDTYPE and self.size <= MAX_HEADER_BYTES
        if self.size < 0 or not (is_header or self.type == tarfile.REGTYPE):
            raise Damaged(f"{self.name!r} is not a plain file")
        return super()._proc_member(tar)  # type: ignore[misc]


class Reader:
    """Nothing is known to be complete until `members` has ended without an error."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._digest = hashlib.sha256()
        self._all = self._checked(stream)
        self.outcome: dict[str, Any] = {}
        first = next(self._all, None)
        if first is None or first.name != FIRST:
            raise Damaged(f"it does not begin with {FIRST}")
        self.about = first.as_json()
        if self.about.get("format") not in range(1, FORMAT + 1):
            raise InputError("The backup is in the format of a newer Soffit. Upgrade this one first.")

    def members(self) -> Iterator[Member]:
        """Each has matched its hash. Its content lasts until the next is asked for."""
        for member in self._all:
            if member.name == LAST:
                self.outcome = member.as_json()
                if self.outcome.get("digest") != self._digest.hexdigest() or next(self._all, None):
                    raise Damaged("something has been added to it or taken from it")
                return
            yield member
        raise Damaged("it ends too soon")

    def _checked(self, stream: IO[bytes]) -> Iterator[Member]:
        try:
            with tarfile.open(fileobj=stream, mode="r|", tarinfo=_PlainFile) as tar:
                while header := tar.next():
                    tar.members.clear()  # type: ignore[attr-defined]
                    content = tar.extractfile(header)
                    if content is None or header.issparse():
                        raise Damaged(f"{header.name!r} is not a plain file")
                    with spooled(header.name, content) as member:
                        if member.sha256 != header.pax_headers.get("comment"):
                            raise Damaged(f"{header.name!r} does not match its hash")
                        if member.name != LAST:
                            self._digest.update(_line(member))
                        yield member
        except (tarfile.TarError, ValueError, RecursionError) as error:
            raise Damaged(f"it is cut short, or not a plain tar file ({error})") from error
