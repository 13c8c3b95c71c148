import sys
import threading
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from crawls.importing import sources
from crawls.importing.storing import Importer
from crawls.terminal import plain, progress_bar
from crawls.web.outcomes import PAGES, Outcome
from crawls.wording import labels
from webcrawl import environment
from webcrawl.cli import flags, foreground


class Command(BaseCommand):
    help = (
        "Store and index the pages of a WARC file, a JSONL export with its records, or an older crawl's webdata table."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("file", nargs="?", type=Path, metavar="FILE")
        source.add_argument(
            "--webdata", metavar="URL", help="mysql://… of a database with webdata(url, html, puredata)"
        )
        parser.add_argument("--public", action="store_true", help="Let anyone search these sites without signing in.")
        parser.add_argument(
            "--secret-key", type=Path, metavar="FILE", help="The exporting installation's, to open its credentials."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        secret_key = flags.read_text(options["secret_key"], "--secret-key").strip() if options["secret_key"] else ""
        importer = Importer(options["public"], lambda problem: print(plain(problem), file=sys.stderr), secret_key)
        with progress_bar() as show:
            if options["file"]:
                self._file(importer, options["file"], show)
            else:
                self._webdata(importer, options["webdata"], show)
        done = threading.Event()
        done.set()
        if problem := foreground.index(threading.Event(), done):
            self.stderr.write(problem)
        counts = [f"{number:,} {str(labels.OUTCOMES[outcome]).lower()}" for outcome, number in importer.counts.items()]
        if importer.records:
            counts.append(f"{importer.records:,} records")
        if importer.deleted:
            names = ", ".join(sorted(importer.deleted))
            raise CommandError(plain(f"Deleted during the import: {names}. Import again to bring it back whole."))
        if not importer.counts.keys() & {*PAGES, Outcome.DUPLICATE} and not importer.records:
            raise CommandError("No page was found in it. It must be a WARC file, or JSONL as `export` writes it.")
        self.stdout.write(f"Imported: {', '.join(counts)}")

    def _file(self, importer: Importer, path: Path, show: Callable[[str, int, int], None]) -> None:
        try:
            file = path.open("rb")
        except OSError as error:
            raise CommandError(plain(f"{path} cannot be read: {error.strerror}.")) from None
        with file:
            size = path.stat().st_size
            importer.run(sources.of_file(file), lambda: show("MB", file.tell() >> 20 if size else 0, size >> 20))

    def _webdata(self, importer: Importer, url: str, show: Callable[[str, int, int], None]) -> None:
        config, seen = environment.mysql(url, "--webdata"), 0
        import MySQLdb

        def counted() -> Iterator[sources.Entry | str]:
            nonlocal seen
            for entry in sources.of_webdata(config):
                seen += 1
                yield entry

        try:
            importer.run(counted(), lambda: show("rows", seen, 0))
        except MySQLdb.Error as error:
            raise CommandError(plain(f"--webdata: {error.args[-1]}")) from None
