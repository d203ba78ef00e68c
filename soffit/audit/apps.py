from django.apps import AppConfig


class AuditConfig(AppConfig):
    name = "soffit.audit"

    def ready(self) -> None:
        from soffit.audit import rows, sign_ins  # They import models, which are ready only now.

        rows.watch()
        sign_ins.watch()
