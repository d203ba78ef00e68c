from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created


class AssetsConfig(AppConfig):
    name = "assets"

    def ready(self) -> None:
        connection_created.connect(_prefer_indexes)


def _prefer_indexes(connection: Any, **_: Any) -> None:
    """PostgreSQL's default suits spinning disks. With it, a list of actions reads every structure."""
    if connection.vendor == "postgresql":
        connection.connection.execute("SET random_page_cost = 1.1")
