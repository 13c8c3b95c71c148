"""Each site gets an identity and a name of its own. Of some namesakes, the oldest keeps the name."""

from itertools import count
from typing import Any
from uuid import uuid4

from django.db import migrations
from django.db.models import Q

_COMMAND_LINE = 0


def tell_apart(apps: Any, schema_editor: Any) -> None:
    sites = apps.get_model("crawls", "Site").objects

    def called(name: str) -> Any:
        return sites.filter(Q(name=name) | Q(name__iexact=name))

    for pk in sites.filter(deleting=True).values_list("pk", flat=True):
        sites.filter(pk=pk).update(name=f"Deleted {uuid4()}")
    for site in sites.order_by("pk"):
        if called(site.name).filter(pk__lt=site.pk).exists():
            numbered = (f"{site.name[:190]} ({number})" for number in count(2))
            site.name = next(name for name in numbered if not called(name).exists())
        site.uuid = uuid4()
        # Who gave them was not noted, so they count as an admin's.
        site.keyholders = [_COMMAND_LINE] if site.secrets else []
        site.save(update_fields=["name", "uuid", "keyholders"])
        site.crawls.update(site_key=site.key)


class Migration(migrations.Migration):
    dependencies = [("crawls", "0002_site_identity")]

    operations = [migrations.RunPython(tell_apart, atomic=True)]
