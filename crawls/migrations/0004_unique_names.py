import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("crawls", "0003_tell_sites_apart")]

    operations = [
        migrations.AlterField("site", "uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
        migrations.AlterField("site", "name", models.CharField(max_length=200, unique=True, verbose_name="name")),
    ]
