from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crawls", "0008_reason_codes"),
    ]

    operations = [
        migrations.CreateModel(
            name="Consumer",
            fields=[
                ("name", models.CharField(max_length=50, primary_key=True, serialize=False)),
            ],
        ),
        migrations.AddField(
            model_name="changedpage",
            name="consumer",
            field=models.CharField(blank=True, db_default="", db_index=True, default="", max_length=50),
        ),
    ]
