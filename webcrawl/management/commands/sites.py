import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand
from django.db.models import Count

from crawls.models import Page, Site
from crawls.sites import audiences
from crawls.terminal import json_line, plain
from crawls.web import urls


class Command(BaseCommand):
    help = "List the sites, with their numbers, names, addresses, pages and access."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="Write one JSON list.")

    def handle(self, *args: Any, **options: Any) -> None:
        sites = list(Site.objects.live().order_by("pk").prefetch_related("groups"))
        pages = dict(Page.objects.values_list("site").annotate(Count("pk")))
        if options["json"]:
            sys.stdout.buffer.write(json_line([_as_json(site, pages.get(site.pk, 0)) for site in sites]))
            return
        if not sites:
            self.stderr.write("There are no sites yet. Crawling an address makes one.", str)
        for site in sites:
            more = f" and {len(site.start_urls) - 1:,} more" if site.start_urls[1:] else ""
            facts = [f"{pages.get(site.pk, 0):,} pages", str(audiences.of(site))]
            facts += filter(None, [site.saved_options.get("schedule"), site.secrets and "saved credentials"])
            self.stdout.write(plain(f"{site.pk:>4}  {site.name}"))
            self.stdout.write(plain(f"      {urls.readable(site.start_urls[0])}{more}"))
            self.stdout.write(plain(f"      {' | '.join(facts)}"))


def _as_json(site: Site, pages: int) -> dict[str, Any]:
    return {
        "id": site.pk,
        "uuid": site.uuid,
        "name": site.name,
        "start_urls": site.start_urls,
        "access": site.access,
        "groups": sorted(audiences.of(site).groups),
        "options": site.saved_options,
        "next_run_at": site.next_run_at,
        "pages": pages,
    }
