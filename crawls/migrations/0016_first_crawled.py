from typing import Any

from django.db import migrations, models
from django.db.models import OuterRef, Subquery


def fill(apps: Any, schema_editor: Any) -> None:
    crawls = apps.get_model("crawls", "Crawl").objects
    finished = crawls.filter(site=OuterRef("pk"), site_key=OuterRef("key"), is_partial=False, state="finished")
    first = Subquery(finished.order_by("pk").values("finished_at")[:1])
    apps.get_model("crawls", "Site").objects.update(first_crawled_at=first)


class Migration(migrations.Migration):
    dependencies = [("crawls", "0015_new_only")]

    operations = [
        migrations.AddField(
            model_name="site", name="first_crawled_at", field=models.DateTimeField(editable=False, null=True)
        ),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
