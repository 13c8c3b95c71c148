import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext_noop

from crawls import command
from crawls.command import spoken
from crawls.models import Site
from crawls.terminal import json_line, plain
from search.explaining import explain
from search.management.commands.search import add_filter_flags, catch_up


class Command(command.Command):
    help = gettext_noop("Say why a page is missing from the results, or which words it lacks.")

    takes_queries = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL")
        parser.add_argument("words", nargs="*", default=[], metavar="WORDS")
        add_filter_flags(parser)
        parser.add_argument("--fold", action="store_true")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        catch_up()
        try:
            found = explain(options["url"], Site.objects.live(), " ".join(options["words"]), options)
        except ValueError as error:
            raise CommandError(spoken(error)) from None
        if options["json"]:
            sys.stdout.buffer.write(json_line(found.as_json()))
            return
        self.stdout.write(spoken(found.message))
        for number, url in enumerate(found.path if len(found.path) > 1 else ()):
            self.stdout.write(spoken(f"  {'→' if number else ' '} {url}"))
        for mend in found.mends:
            if words := found.site and mend.command(found.site, found.url):
                self.stdout.write(plain(f"$ {command.program()} {words}"))
