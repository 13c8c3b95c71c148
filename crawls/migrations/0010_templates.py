import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crawls", "0009_consumers"),
    ]

    operations = [
        migrations.CreateModel(
            name="Template",
            fields=[
                (
                    "site",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="template",
                        serialize=False,
                        to="crawls.site",
                    ),
                ),
                ("version", models.PositiveIntegerField(default=0)),
                ("is_due", models.BooleanField(default=True)),
                ("round", models.PositiveIntegerField(default=0)),
                ("checked_to", models.BigIntegerField(null=True)),
                ("checks_all", models.BooleanField(default=True)),
                ("lines", models.JSONField(default=list)),
            ],
        ),
    ]
