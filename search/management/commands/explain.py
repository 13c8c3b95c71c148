import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from crawls.models import Site
from crawls.terminal import json_line, plain
from search.explaining import explain


class Command(BaseCommand):
    help = "Say why a page is missing from the results, or which words it lacks."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL")
        parser.add_argument("words", nargs="*", metavar="WORDS")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            found = explain(options["url"], Site.objects.live(), " ".join(options["words"]))
        except ValueError as error:
            raise CommandError(plain(error)) from None
        if options["json"]:
            sys.stdout.buffer.write(json_line(found.as_json()))
            return
        self.stdout.write(plain(found.message))
        for number, url in enumerate(found.path if len(found.path) > 1 else ()):
            self.stdout.write(plain(f"  {'→' if number else ' '} {url}"))
