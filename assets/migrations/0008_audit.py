import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assets", "0007_tracking"),
    ]

    operations = [
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("sign_in", "Sign-in"),
                            ("failed_sign_in", "Failed sign-in"),
                            ("account", "Account"),
                            ("member", "Member"),
                            ("token", "Token"),
                            ("change", "Change"),
                            ("download", "Download"),
                        ],
                        max_length=20,
                    ),
                ),
                ("who", models.TextField(help_text="The user's name. Empty if nobody was signed in.")),
                ("via", models.TextField(help_text="The browser, a token or a command.")),
                ("address", models.TextField(help_text="The client's IP address.")),
                ("subject", models.TextField()),
                ("path", models.TextField(help_text="The subject's page.")),
                ("text", models.TextField()),
                (
                    "portfolio",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        help_text="Null for what concerns the whole installation.",
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="assets.portfolio",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "indexes": [models.Index(fields=["portfolio", "id"], name="audit_of_portfolio")],
            },
        ),
    ]
