from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from crawls import command
from crawls.models import Site, SiteQuerySet
from search import indexer
from search.backends.base import DiskFull, Elsewhere


class Command(command.Command):
    help = gettext_noop(
        "Let an AI agent search and read the stored pages, by the Model Context Protocol on standard input and output."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--public", action="store_true", help=_("Offer only the public sites."))

    def handle(self, *args: Any, **options: Any) -> None:
        # The SDK takes a second to load, which --help need not wait for.
        from webcrawl.agents import server

        def visible_sites() -> SiteQuerySet:
            # With no server running, nothing else would bring the index up to date.
            with suppress(Elsewhere, DiskFull):
                indexer.catch_up()
            return Site.objects.visible_to(AnonymousUser()) if options["public"] else Site.objects.live()

        server.make(visible_sites).run()
