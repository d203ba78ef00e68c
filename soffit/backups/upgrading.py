"""The copy of the database that lets an upgrade be undone."""

import sys
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from ml.errors import InputError
from soffit.backups.saving import new_file, save_database
from soffit.backups.schema import Schema, applied, is_up_to_date

KEPT = 3


def back_up_before_migrating() -> Path | None:
    """Only when there is data, and something to migrate."""
    if is_up_to_date() or not (migrations := applied()) or not (schema := Schema(migrations)).in_use():
        return None
    folder = settings.DATA_FOLDER / "backups"
    path = folder / f"before-upgrade-{timezone.now():%Y%m%dT%H%M%SZ}-{len(migrations)}.tar"
    print(f"Upgrading the database. A copy goes to {path} first.", file=sys.stderr)
    try:
        folder.mkdir(exist_ok=True)
        for abandoned in folder.glob("before-upgrade-*.part"):
            abandoned.unlink()
        with new_file(path, overwrite=True) as stream:
            save_database(stream, schema)
    except OSError as error:
        raise InputError(
            f"The database was not upgraded, because it could not be copied first: {error.strerror}."
        ) from error
    # The newest of each state, or an upgrade that fails again and again would push out the copy that counts.
    copies = sorted(folder.glob("before-upgrade-*.tar"))
    newest = {each.stem.rpartition("-")[2]: each for each in copies} | {str(len(migrations)): path}
    for old in set(copies) - {path, *sorted(newest.values())[-KEPT:]}:
        old.unlink()
    print("To go back: `soffit restore --no-upgrade` that copy into an empty database.", file=sys.stderr)
    return path
