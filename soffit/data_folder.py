"""The folder that holds an installation's database, photos and secret."""

import secrets
from contextlib import suppress
from pathlib import Path

from ml.errors import InputError


def prepare_data_folder(name: str) -> Path:
    folder = Path(name).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot use {folder} as the data folder (SOFFIT_DATA): {error.strerror}."
        ) from error
    return folder


def read_secret(folder: Path) -> str:
    """The installation's signing key, made on first use and readable by its owner alone."""
    path = folder / "secret_key"
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
    if not path.stat().st_size:
        with path.open("a", encoding="ascii") as file:
            file.write(secrets.token_urlsafe(50) + "\n")
    # Two processes that start together may each append a line. Both then read the first.
    return path.read_text(encoding="ascii").split()[0]
