from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from crawls.models import Page, Site
from crawls.terminal import json_line

_FIELDS = ("url", "title", "depth", "description", "language", "published", "changed_at", "html", "puredata")


class Command(BaseCommand):
    help = "Write every stored page to standard output, one JSON object on each line."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--format", choices=["jsonl"], default="jsonl", type=str.lower)

    def handle(self, *args: Any, **options: Any) -> None:
        for site in Site.objects.live().order_by("pk"):
            last = 0
            # By primary key, because mysqlclient holds a whole result in memory.
            while rows := list(Page.objects.filter(site=site, pk__gt=last).order_by("pk").values("pk", *_FIELDS)[:20]):
                for row in rows:
                    last = row.pop("pk")
                    self.stdout.write(json_line({"site": site.name, **row}))
