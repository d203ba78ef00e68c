from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("assets", "0005_worst_state")]

    operations = [
        migrations.AddField(
            model_name="extracolumns",
            name="state",
            field=models.CharField(blank=True, help_text="Its code in that inventory.", max_length=2),
        ),
        migrations.AddField(model_name="extracolumns", name="imported", field=models.TextField(default="{}")),
    ]
