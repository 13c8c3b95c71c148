import sys
from argparse import ArgumentParser
from typing import Any

from django.db.models import Count
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from crawls import command
from crawls.models import Page, Site
from crawls.options import schedules
from crawls.sites import audiences
from crawls.terminal import json_line, plain
from crawls.web import urls


class Command(command.Command):
    help = gettext_noop("List the sites, with their numbers, names, addresses, pages and access.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help=_("Write one JSON list."))

    def handle(self, *args: Any, **options: Any) -> None:
        sites = list(Site.objects.live().order_by("pk").prefetch_related("groups"))
        page_counts = dict(Page.objects.values_list("site").annotate(Count("pk")))
        if options["json"]:
            listed = [_as_json(site, page_counts.get(site.pk, 0)) for site in sites]
            sys.stdout.buffer.write(json_line(listed))
            return
        if not sites:
            self.stderr.write(_("There are no sites yet. Crawling an address makes one."), str)
        for site in sites:
            for line in _as_lines(site, page_counts.get(site.pk, 0)):
                self.stdout.write(plain(line))


def _as_lines(site: Site, pages: int) -> list[str]:
    first_url, *other_urls = site.start_urls
    address = urls.readable(first_url)
    if other_urls:
        address += " " + _("and %s more") % f"{len(other_urls):,}"
    facts = [_("%s pages") % f"{pages:,}", str(audiences.of(site))]
    if schedule := site.saved_options.get("schedule"):
        facts.append(schedules.worded(schedule))
    if schedule := site.saved_options.get("new_only_schedule"):
        facts.append(_("new pages %s") % schedules.worded(schedule))
    if site.secrets:
        facts.append(_("saved credentials"))
    return [f"{site.pk:>4}  {site.name}", f"      {address}", f"      {' | '.join(facts)}"]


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
