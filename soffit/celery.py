"""The Celery app, on a broker or on a transport that needs no server."""

from celery import Celery
from django.conf import settings
from kombu.transport.sqlalchemy import Transport
from kombu.transport.sqlalchemy.models import metadata
from sqlalchemy import text

Transport.polling_interval = 0.2  # As a transport option, it would reach SQLAlchemy and be refused.

app = Celery("soffit")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


def create_queues(names: list[str]) -> None:
    """Before there is a second process: two that create the transport's tables at once collide."""
    with app.connection_for_write() as connection:
        for name in names:
            app.amqp.queues[name](connection.default_channel).declare()


def tidy_embedded_queue() -> None:
    """Its transport hides a delivered message but never deletes it, and makes its tables only at start-up."""
    if settings.QUEUE_FILE:
        with app.connection_for_write() as connection, connection.default_channel.session as session:
            metadata.create_all(session.bind)
            session.execute(text("DELETE FROM kombu_message WHERE NOT visible"))
            session.commit()
