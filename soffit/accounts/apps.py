from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "soffit.accounts"

    def ready(self) -> None:
        # Not from `soffit/__init__.py`, as is usual: commands without a database would pay for it.
        import_module("soffit.celery")
