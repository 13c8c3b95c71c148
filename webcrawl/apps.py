from typing import Any

from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate, pre_migrate

from webcrawl.startup import migrating


class WebcrawlConfig(AppConfig):
    name = "webcrawl"

    def ready(self) -> None:
        # Django sends these only for apps with models. This is the last such app, so all permissions exist by then.
        last = apps.get_app_config("search")
        pre_migrate.connect(migrating.use_utf8mb4, sender=last)
        post_migrate.connect(_make_groups, sender=last)


def _make_groups(apps: Any = apps, **kwargs: Any) -> None:
    groups = apps.get_model("auth.Group").objects
    permissions = apps.get_model("auth.Permission").objects
    if not groups.exists():
        groups.create(name="Searchers")
        crawlers = groups.create(name="Crawlers")
        crawlers.permissions.set(permissions.filter(codename="add_crawl"))
