"""The Celery app, on a broker or on a transport that needs no server."""

import sqlite3
from contextlib import closing

from celery import Celery
from django.conf import settings
from kombu.transport.sqlalchemy import Transport

Transport.polling_interval = 0.1  # As a transport option, it would reach SQLAlchemy and be refused.

app = Celery("soffit")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


def create_queues(names: list[str]) -> None:
    """Before there is a second process: two that create the transport's tables at once collide."""
    with app.connection_for_write() as connection:
        for name in names:
            app.amqp.queues[name](connection.default_channel).declare()


def prune_delivered_messages() -> None:
    """The embedded transport hides a delivered message, but never deletes it."""
    if settings.QUEUE_FILE:
        with closing(sqlite3.connect(settings.QUEUE_FILE, timeout=20)) as database, database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")
