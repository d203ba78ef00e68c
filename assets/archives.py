"""Opening a zip archive from outside, within limits."""

import zipfile
from typing import IO, Any

_ENTRY_BYTES = 1024  # Of the list of files: a long path, and its extra fields.
_END_BYTES = 2**17  # `zipfile` searches 64 KiB for the end of that list.


class BadArchive(Exception):
    """Why it is not opened, in a user's words."""


class _Rationed:
    """`zipfile` reads the list of files in one go, and makes of it ten times as much, before any count."""

    def __init__(self, stream: IO[bytes], most_files: int) -> None:
        self._stream, self._most_files, self.is_listing = stream, most_files, True

    def read(self, size: int = -1) -> bytes:
        if self.is_listing and size > _END_BYTES + _ENTRY_BYTES * self._most_files:
            raise _too_many(self._most_files)
        return self._stream.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def open_zip(stream: IO[bytes], most_files: int, most_bytes: int) -> zipfile.ZipFile:
    """`most_bytes` is of all its files, unpacked. Never use a member's name as a path."""
    rationed: Any = _Rationed(stream, most_files)
    try:
        archive = zipfile.ZipFile(rationed)
        if not all(0 <= each.header_offset < archive.start_dir for each in archive.infolist()):
            raise zipfile.BadZipFile
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise BadArchive("The archive or workbook is damaged, or was cut short.") from error
    rationed.is_listing = False
    members = archive.infolist()
    if len(members) > most_files:
        raise _too_many(most_files)
    # `zipfile` never gives more than the size that is declared, but bounds each read only for these two.
    if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members):
        raise BadArchive("The archive uses an unusual compression. Unpack it first.")
    if (size := sum(member.file_size for member in members)) > most_bytes:
        raise BadArchive(
            f"Unpacked, an archive may hold up to {most_bytes // 2**20:,} MB, "
            f"and this one holds {size // 2**20:,} MB."
        )
    return archive


def _too_many(most_files: int) -> BadArchive:
    return BadArchive(f"An archive may hold up to {most_files:,} files.")
