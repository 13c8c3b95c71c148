from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("crawls", "0001_initial")]

    operations = [
        migrations.AddField("site", "uuid", models.UUIDField(editable=False, null=True)),
        migrations.AddField("site", "keyholders", models.JSONField(default=list, editable=False)),
        migrations.AddField("crawl", "site_key", models.BigIntegerField(editable=False, null=True)),
        migrations.AlterField("site", "key", models.BigIntegerField(db_index=True, editable=False, null=True)),
    ]
