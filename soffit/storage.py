"""Local storage in which a file is either whole or absent, even after a crash."""

import os
import uuid
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class AtomicFileStorage(FileSystemStorage):
    """Names are derived from content, so saving one twice replaces it with the same bytes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_overwrite=True, file_permissions_mode=0o600, **options)

    def open_in_place(self, name: str) -> "File[bytes]":
        """For reading a little of a large file, which any file on a disk allows."""
        return self.open(name)

    def check(self) -> None:
        """The settings have already found or made the folder."""

    def _save(self, name: str, content: "File[bytes]") -> str:
        unfinished = Path(self.path(f"{name}.{uuid.uuid4().hex}.part"))
        try:
            super()._save(str(unfinished.relative_to(self.location)), content)  # type: ignore[misc]
            with unfinished.open("rb+") as file:
                os.fsync(file.fileno())
            unfinished.replace(self.path(name))
        finally:
            unfinished.unlink(missing_ok=True)
        return name
