"""What a process makes sure of before it serves, with an error that says what to set."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import OperationalError, connection
from kombu.exceptions import OperationalError as BrokerError

from inspection.jobs import QUEUES
from inspection.outages import StorageUnavailable
from ml.errors import InputError
from soffit.backups.schema import is_up_to_date
from soffit.backups.upgrading import back_up_before_migrating
from soffit.celery import app, create_queues

_MIGRATION_LOCK = 0x50FF17

logger = logging.getLogger(__name__)


def migrate() -> None:
    with _database(), _one_at_a_time():
        back_up_before_migrating()
        call_command("migrate", verbosity=0, skip_checks=True)


def wait_for_migrations() -> None:
    """A worker may start beside the web process that is to migrate."""
    with _database():
        if not is_up_to_date():
            logger.warning("Waiting for `soffit web`, `soffit up` or `soffit migrate` to update the database")
        while not is_up_to_date():
            time.sleep(2)


def check_services() -> None:
    storage: Any = default_storage
    try:
        storage.check()
    except (StorageUnavailable, ValueError) as error:
        raise InputError(
            f"Cannot use the file store: {error}\nThe bucket must exist. See SOFFIT_STORAGE_URL, "
            "AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        ) from error
    with app.connection_for_write() as broker:
        try:
            create_queues(QUEUES)
        except (BrokerError, *broker.connection_errors, *broker.channel_errors) as error:
            raise InputError(f"Cannot reach the broker (see SOFFIT_BROKER_URL): {error}") from error


@contextmanager
def _database() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise InputError(f"Cannot open the database (see DATABASE_URL): {error}") from error


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Web processes start together. The lock has a connection of its own, and ends with it."""
    holder = connection.copy()
    try:
        if holder.vendor == "postgresql":
            holder.cursor().execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        yield
    finally:
        holder.close()
