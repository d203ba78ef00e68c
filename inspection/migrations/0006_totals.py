import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assets", "0007_tracking"),
        ("inspection", "0005_tracking"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Totals",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("block", models.PositiveBigIntegerField()),
                ("size", models.PositiveIntegerField(help_text="Photos and findings.")),
                ("doubts", models.JSONField()),
                ("states", models.JSONField()),
                ("covered", models.JSONField()),
                ("kinds", models.JSONField()),
                ("queue", models.JSONField()),
            ],
        ),
        migrations.RemoveIndex(
            model_name="finding",
            name="finding_totals",
        ),
        migrations.AddField(
            model_name="defect",
            name="is_due",
            field=models.BooleanField(default=False, help_text="To be settled again."),
        ),
        migrations.AddField(
            model_name="matching",
            name="is_summary_due",
            field=models.BooleanField(default=False, help_text="Left for a worker to write."),
        ),
        migrations.AddField(
            model_name="matching",
            name="material",
            field=models.CharField(
                blank=True, help_text="Assumed for photos with no element.", max_length=30
            ),
        ),
        migrations.AddField(
            model_name="photo",
            name="is_rated",
            field=models.BooleanField(default=False, help_text="Its states and totals are up to date."),
        ),
        migrations.AddField(
            model_name="photo",
            name="settled",
            field=models.CharField(
                blank=True, help_text="A digest of what its defects rest on.", max_length=24
            ),
        ),
        migrations.AlterField(
            model_name="matching",
            name="settled",
            field=models.CharField(blank=True, help_text="A digest of the surveys and rules.", max_length=64),
        ),
        migrations.AlterField(
            model_name="photostate",
            name="material",
            field=models.CharField(blank=True, help_text="Rated as.", max_length=30),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["survey", "status", "needs_confirming"], name="change_tallies"),
        ),
        migrations.AddIndex(
            model_name="defect",
            index=models.Index(
                condition=models.Q(("is_due", True)), fields=["structure", "id"], name="defects_due"
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                fields=[
                    "photo",
                    "id",
                    "archived_at",
                    "verdict",
                    "kind",
                    "defect",
                    "confidence",
                    "gauge_mm",
                    "max_width_mm",
                    "max_width_px",
                    "area_mm2",
                    "area_px",
                ],
                name="finding_sizes",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("gauge_mm__isnull", False)), fields=["gauge_mm"], name="gauged"
            ),
        ),
        migrations.AddIndex(
            model_name="photo",
            index=models.Index(fields=["survey", "name", "id"], name="photos_in_order"),
        ),
        migrations.AddIndex(
            model_name="photo",
            index=models.Index(
                condition=models.Q(("is_rated", False)), fields=["survey"], name="photos_to_rate"
            ),
        ),
        migrations.AddField(
            model_name="totals",
            name="survey",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="inspection.survey",
            ),
        ),
        migrations.AddConstraint(
            model_name="totals",
            constraint=models.UniqueConstraint(fields=("survey", "block"), name="totalled_once"),
        ),
    ]
