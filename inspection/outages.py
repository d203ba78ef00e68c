"""Telling a fault of the installation, which passes, from a fault of the job or request in hand."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError

_SQLITE = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_POSTGRESQL = ("08", "40", "53", "57")  # Connection, deadlock, resources, shutdown.


class StorageUnavailable(Exception):
    """The file store did not answer, or refused. Not an `OSError`, which decoders take for a bad file."""


def is_outage(error: BaseException) -> bool:
    if isinstance(error, OperationalError):
        if isinstance(cause := error.__cause__, sqlite3.Error):
            return getattr(cause, "sqlite_errorcode", 0) & 0xFF in _SQLITE
        return (getattr(cause, "sqlstate", None) or "08").startswith(_POSTGRESQL)
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return isinstance(error, InterfaceError | StorageUnavailable)
