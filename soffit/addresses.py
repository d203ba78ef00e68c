"""Turning the addresses of an installation's services into settings, or saying what is wrong with one."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit
from urllib.request import url2pathname

import environ

from ml.errors import InputError

REDIS_SCHEMES = ("redis", "rediss")
_LOCAL_STORAGE = "soffit.storage.AtomicFileStorage"


def database(url: str, data_folder: Path) -> dict[str, Any]:
    found: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": data_folder / "soffit.sqlite3"}
    if url:
        schemes = ("postgres", "postgresql", "psql", "pgsql", "sqlite")
        _split("DATABASE_URL", url, schemes, "postgres://user:password@host/name")
        found = environ.Env.db_url_config(url)
    if found["ENGINE"].endswith("sqlite3"):
        # Without IMMEDIATE, a transaction that reads and then writes fails at once if another is writing.
        found["OPTIONS"] = {
            "init_command": "PRAGMA journal_mode=WAL",
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
        }
    else:
        found["OPTIONS"] = {"connect_timeout": 10, **found.get("OPTIONS", {})}
    return {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True, **found}


def storage(url: str) -> dict[str, Any]:
    """boto3 reads the endpoint, region and keys from its own variables."""
    if not url:
        return {"BACKEND": _LOCAL_STORAGE}
    example = "s3://bucket/prefix or file:///shared/folder"
    parts = _split("SOFFIT_STORAGE_URL", url, ("s3", "file"), example)
    if parts.scheme == "file":
        if parts.netloc or not (folder := Path(url2pathname(parts.path))).is_dir():
            raise InputError(f"SOFFIT_STORAGE_URL names no existing folder. Write it as {example}.")
        return {"BACKEND": _LOCAL_STORAGE, "OPTIONS": {"location": folder}}
    if not parts.netloc or parts.query or {":", "@"} & set(parts.netloc):
        raise InputError(
            "SOFFIT_STORAGE_URL names only the bucket, as s3://bucket/prefix. Put the server in "
            "AWS_ENDPOINT_URL, and the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    _require_clients("SOFFIT_STORAGE_URL", "storages", "boto3")
    options = {"bucket_name": parts.netloc, "location": parts.path.strip("/")}
    return {"BACKEND": "soffit.s3.BucketStorage", "OPTIONS": options}


def broker_options(url: str) -> dict[str, Any]:
    """A request must not wait for a broker that is down, so nothing is tried twice."""
    if not url:  # The file is opened afresh each time, in case it has been deleted.
        return {"connect_args": {"timeout": 20}, "pool_recycle": 0, "max_overflow": -1}
    example = "redis://host:6379/0 or amqp://user:password@host/vhost"
    if _split("SOFFIT_BROKER_URL", url, (*REDIS_SCHEMES, "amqp", "amqps"), example).scheme in REDIS_SCHEMES:
        _require_clients("SOFFIT_BROKER_URL", "redis")
        return {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5}
    return {"max_retries": 0}


def require_shared(variables: dict[str, bool]) -> None:
    """With a broker, processes may run anywhere, so nothing may come from a data folder."""
    advice = {
        "DATABASE_URL": "a PostgreSQL database, as postgres://user:password@host/name",
        "SOFFIT_STORAGE_URL": "s3://bucket, or file:///folder if every process sees that folder",
        "SOFFIT_SECRET_KEY": "50 or more random characters, such as `openssl rand -hex 32` prints",
    }
    if missing := [f"Set {name} to {advice[name]}." for name, is_given in variables.items() if not is_given]:
        lines = ["With SOFFIT_BROKER_URL, every process needs the same database, files and key.", *missing]
        raise InputError("\n".join(lines))


def _split(variable: str, url: str, schemes: tuple[str, ...], example: str) -> SplitResult:
    """The message leaves the address out, since it may hold a password."""
    try:
        parts = urlsplit(url)
        if parts.scheme in schemes and (parts.scheme == "s3" or "," in parts.netloc or parts.port != 0):
            return parts
    except ValueError:
        pass
    raise InputError(
        f"{variable} is not an address that Soffit can use. Write it as {example}, "
        "and percent-encode any of / ? # @ in a password."
    )


def _require_clients(variable: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(f'{variable} needs more packages: install Soffit with pip install ".[agency]".')
