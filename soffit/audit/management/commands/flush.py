from typing import Any

from django.core.management.commands import flush

from assets import audit


class Command(flush.Command):
    """Emptying the whole database takes the audit trail with it."""

    def handle(self, **options: Any) -> None:
        with audit.lifted():
            super().handle(**options)
