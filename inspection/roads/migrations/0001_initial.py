import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import inspection.models.surveys


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("assets", "0006_last_imported"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Frame",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file_time_s", models.FloatField()),
                ("time_s", models.FloatField(help_text="From the start of the drive.")),
                ("reading", models.PositiveIntegerField()),
                ("corners", models.JSONField(help_text="Of the road area that was typed.")),
                ("found", models.CharField(blank=True, help_text="The model's kind.", max_length=20)),
                ("confidence", models.FloatField(null=True)),
                (
                    "problem",
                    models.CharField(blank=True, help_text="Why the model gave no kind.", max_length=20),
                ),
                (
                    "cracks",
                    models.JSONField(
                        default=list, help_text="Lines, as shares of the picture's width and height."
                    ),
                ),
                ("chainage_m", models.FloatField(null=True)),
                (
                    "direction",
                    models.CharField(
                        choices=[("increasing", "With the chainage"), ("decreasing", "Against the chainage")],
                        default="increasing",
                        max_length=10,
                    ),
                ),
                ("latitude", models.FloatField(null=True)),
                ("longitude", models.FloatField(null=True)),
                ("traced_m", models.FloatField(default=0)),
                ("traced_m2", models.FloatField(default=0)),
                (
                    "corrected",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("transverse", "transverse"),
                            ("longitudinal", "longitudinal"),
                            ("block", "block"),
                            ("alligator", "alligator"),
                            ("normal", "normal"),
                            ("left_out", "left_out"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "severity",
                    models.CharField(
                        blank=True,
                        choices=[("light", "light"), ("medium", "medium"), ("heavy", "heavy")],
                        max_length=10,
                    ),
                ),
                (
                    "pothole_m2",
                    models.FloatField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "patch_m2",
                    models.FloatField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(500),
                        ],
                    ),
                ),
                ("rutting", models.BooleanField(default=False)),
                (
                    "is_checked",
                    models.BooleanField(default=False, help_text="For potholes, patches and rutting too."),
                ),
                ("is_decided", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["time_s", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Road",
            fields=[
                (
                    "structure",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="assets.structure",
                    ),
                ),
                (
                    "start_m",
                    models.FloatField(
                        default=0,
                        help_text="The chainage where it begins.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10000000.0),
                        ],
                    ),
                ),
                ("line", models.JSONField(null=True)),
                (
                    "follows_drives",
                    models.BooleanField(default=False, help_text="The register has no line for it."),
                ),
                ("south", models.FloatField(null=True)),
                ("west", models.FloatField(null=True)),
                ("north", models.FloatField(null=True)),
                ("east", models.FloatField(null=True)),
                ("heavy", models.JSONField(default=list, help_text="Stretches, from and to, in any lane.")),
                ("heavy_m", models.FloatField(default=0)),
                ("surveyed_m", models.FloatField(default=0)),
                ("drawn", models.JSONField(default=dict, help_text="For each level, its parts of the line.")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="RoadFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("role", models.CharField(help_text="video, picture or track", max_length=10)),
                ("sha256", models.CharField(max_length=64)),
                ("size", models.PositiveBigIntegerField()),
                (
                    "received",
                    models.PositiveBigIntegerField(default=0, help_text="Bytes. The next part starts here."),
                ),
                ("facts", models.JSONField(null=True)),
                (
                    "start_s",
                    models.FloatField(help_text="On the drive's timeline, once it has been read.", null=True),
                ),
                ("problem", models.TextField(blank=True)),
                ("archived_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["name", "pk"],
            },
        ),
        migrations.CreateModel(
            name="FrameDecision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("values", models.JSONField()),
                ("made_at", models.DateTimeField(auto_now_add=True)),
                (
                    "frame",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="roads.frame",
                    ),
                ),
                (
                    "made_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="frame",
            name="file",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="frames", to="roads.roadfile"
            ),
        ),
        migrations.CreateModel(
            name="RoadRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True, help_text="Why it failed.")),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("nudged_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("heartbeat_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "date",
                    models.DateField(
                        default=django.utils.timezone.localdate,
                        validators=[inspection.models.surveys.validate_survey_date],
                    ),
                ),
                (
                    "lane",
                    models.PositiveSmallIntegerField(
                        default=1,
                        help_text="1 is beside the kerb.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(20),
                        ],
                    ),
                ),
                (
                    "camera",
                    models.CharField(
                        blank=True, help_text="Drives with one name share a road area.", max_length=100
                    ),
                ),
                (
                    "corners",
                    models.JSONField(
                        blank=True, help_text="Of the road area: four [x, y] from 0 to 1.", null=True
                    ),
                ),
                (
                    "width_m",
                    models.FloatField(blank=True, help_text="Of the road area, to calibrate it.", null=True),
                ),
                (
                    "length_m",
                    models.FloatField(blank=True, help_text="Of the road area, to calibrate it.", null=True),
                ),
                (
                    "spacing_m",
                    models.FloatField(
                        default=5,
                        help_text="Between frames.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(25),
                        ],
                    ),
                ),
                (
                    "offset_s",
                    models.FloatField(
                        blank=True,
                        help_text="The track's time when filming starts. Empty: from the clocks.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(-10000000000.0),
                            django.core.validators.MaxValueValidator(10000000000.0),
                        ],
                    ),
                ),
                (
                    "start_m",
                    models.FloatField(
                        blank=True,
                        help_text="With no track: the chainage at the start.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10000000.0),
                        ],
                    ),
                ),
                (
                    "end_m",
                    models.FloatField(
                        blank=True,
                        help_text="With no track: the chainage at the end.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10000000.0),
                        ],
                    ),
                ),
                (
                    "speed_kmh",
                    models.FloatField(
                        blank=True,
                        help_text="With no track: the steady speed.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(200),
                        ],
                    ),
                ),
                ("archived_at", models.DateTimeField(null=True)),
                (
                    "reading",
                    models.PositiveIntegerField(
                        default=0, help_text="How many times it was asked to be read."
                    ),
                ),
                ("plan", models.JSONField(default=dict)),
                ("bookmark", models.JSONField(default=dict)),
                (
                    "read_share",
                    models.FloatField(default=0, help_text="How far the worker has come, from 0 to 1."),
                ),
                (
                    "outcome",
                    models.JSONField(
                        default=dict, help_text="What the last reading used, assumed and dropped."
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "structure",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="assets.structure"
                    ),
                ),
            ],
            options={
                "ordering": ["-date", "-pk"],
            },
        ),
        migrations.AddField(
            model_name="roadfile",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="files", to="roads.roadrun"
            ),
        ),
        migrations.AddField(
            model_name="frame",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="frames", to="roads.roadrun"
            ),
        ),
        migrations.CreateModel(
            name="Unit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "direction",
                    models.CharField(
                        choices=[("increasing", "With the chainage"), ("decreasing", "Against the chainage")],
                        max_length=10,
                    ),
                ),
                ("number", models.IntegerField(help_text="Its chainage in hundreds of metres.")),
                ("start_m", models.FloatField()),
                ("end_m", models.FloatField()),
                ("surveyed", models.JSONField()),
                ("sums", models.JSONField()),
                ("parts", models.JSONField(help_text="Of the road's line, where it was surveyed.")),
                (
                    "level",
                    models.CharField(
                        choices=[
                            ("heavy", "Heavy"),
                            ("moderate", "Moderate"),
                            ("light", "Light"),
                            ("not_rated", "Not surveyed"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "cracked_share",
                    models.FloatField(help_text="Null with under half of it surveyed.", null=True),
                ),
                ("pci", models.FloatField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="units", to="roads.roadrun"
                    ),
                ),
            ],
            options={
                "ordering": ["-direction", "number"],
            },
        ),
        migrations.AddConstraint(
            model_name="roadfile",
            constraint=models.UniqueConstraint(fields=("run", "sha256", "size"), name="road_file_once"),
        ),
        migrations.AddIndex(
            model_name="frame",
            index=models.Index(fields=["run", "time_s"], name="roads_frame_run_id_91f97e_idx"),
        ),
        migrations.AddIndex(
            model_name="frame",
            index=models.Index(fields=["run", "chainage_m"], name="roads_frame_run_id_8b6d42_idx"),
        ),
        migrations.AddConstraint(
            model_name="frame",
            constraint=models.UniqueConstraint(fields=("file", "file_time_s"), name="road_frame_once"),
        ),
        migrations.AddConstraint(
            model_name="unit",
            constraint=models.UniqueConstraint(fields=("run", "direction", "number"), name="road_unit_once"),
        ),
    ]
