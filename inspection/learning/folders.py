"""A model's files as a folder on this worker's own disk, which is what the engines load."""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files.storage import default_storage

from inspection.learning.models import ModelFile, TrainedModel
from ml.errors import InputError


def cache_folder(name: str) -> Path:
    """What is in it is made again when it is missing."""
    folder: Path = settings.DATA_FOLDER / "cache" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def folder_of(model: TrainedModel) -> Path:
    folder = cache_folder("models") / model.sha256
    if not folder.exists():
        with TemporaryDirectory(dir=folder.parent) as scratch:
            (whole := Path(scratch, "model")).mkdir()
            for file in model.files.all():
                _fetch(file, whole / file.name)
            with suppress(OSError):  # Another worker on this disk was quicker.
                whole.rename(folder)
    return folder


def _fetch(file: ModelFile, path: Path) -> None:
    with path.open("w+b") as copy:
        with suppress(FileNotFoundError), default_storage.open(str(file.file)) as stored:
            shutil.copyfileobj(stored, copy)
        copy.seek(0)
        if hashlib.file_digest(copy, "sha256").hexdigest() != file.sha256:
            raise InputError(f"The stored {file} of {file.model} is missing or damaged. Register it again.")
