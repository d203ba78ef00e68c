from django.db import migrations

from assets.audit import triggers


class Migration(migrations.Migration):
    dependencies = [("assets", "0008_audit")]

    operations = [migrations.RunPython(lambda *_: triggers.guard(), lambda *_: triggers.unguard())]
