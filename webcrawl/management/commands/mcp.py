from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.core.management import BaseCommand

from crawls.models import Site, SiteQuerySet
from search import indexer
from search.backends.base import DiskFull, Elsewhere


class Command(BaseCommand):
    help = (
        "Let an AI agent search and read the stored pages, by the Model Context Protocol on standard input and output."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--public", action="store_true", help="Offer only the public sites.")

    def handle(self, *args: Any, **options: Any) -> None:
        # The SDK takes a second to load, which --help need not wait for.
        from webcrawl.agents import server

        def visible_sites() -> SiteQuerySet:
            # With no server running, nothing else would bring the index up to date.
            with suppress(Elsewhere, DiskFull):
                indexer.catch_up()
            return Site.objects.visible_to(AnonymousUser()) if options["public"] else Site.objects.live()

        server.make(visible_sites).run()
