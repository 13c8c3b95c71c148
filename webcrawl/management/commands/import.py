import threading
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from crawls import command
from crawls.command import spoken
from crawls.importing import sources
from crawls.importing.storing import Importer
from crawls.terminal import progress_bar
from crawls.web.outcomes import PAGES, Outcome
from crawls.wording import labels
from webcrawl import environment
from webcrawl.cli import flags, foreground

_MB = 1024 * 1024


class Command(command.Command):
    help = gettext_noop(
        "Store and index the pages of a WARC file, a JSONL export with its records, or an older crawl's webdata table."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("file", nargs="?", type=Path, metavar="FILE")
        source.add_argument(
            "--webdata", metavar="URL", help=_("mysql://… of a database with webdata(url, html, puredata)")
        )
        parser.add_argument(
            "--public", action="store_true", help=_("Let anyone search these sites without signing in.")
        )
        parser.add_argument(
            "--secret-key", type=Path, metavar="FILE", help=_("The exporting installation's, to open its credentials.")
        )

    def handle(self, *args: Any, **options: Any) -> None:
        secret_key = ""
        if options["secret_key"]:
            secret_key = flags.read_text(options["secret_key"], "--secret-key").strip()
        importer = Importer(options["public"], self.say, secret_key)
        with progress_bar() as show:
            if options["file"]:
                self._import_file(importer, options["file"], show)
            else:
                self._import_webdata(importer, options["webdata"], show)
        self._index()
        self._report(importer)

    def _import_file(self, importer: Importer, path: Path, show: Callable[[str, int, int], None]) -> None:
        try:
            file = path.open("rb")
        except OSError as error:
            raise CommandError(flags.cannot_be_read(path, error)) from None
        with file:
            size = path.stat().st_size

            def show_progress() -> None:
                # A pipe has no size, and no position either.
                position = file.tell() if size else 0
                show("MB", position // _MB, size // _MB)

            importer.run(sources.of_file(file), show_progress)

    def _import_webdata(self, importer: Importer, url: str, show: Callable[[str, int, int], None]) -> None:
        config = environment.mysql(url, "--webdata")
        # Imported here because mysqlclient is an optional extra. The line above says how to install it.
        import MySQLdb

        rows_read = 0

        def counted() -> Iterator[sources.Entry | str]:
            nonlocal rows_read
            for entry in sources.of_webdata(config):
                rows_read += 1
                yield entry

        try:
            importer.run(counted(), lambda: show(_("rows"), rows_read, 0))
        except MySQLdb.Error as error:
            raise CommandError(spoken(f"--webdata: {error.args[-1]}")) from None

    def _index(self) -> None:
        all_stored = threading.Event()
        all_stored.set()
        if problem := foreground.index(stop=threading.Event(), crawled=all_stored):
            self.stderr.write(problem)

    def _report(self, importer: Importer) -> None:
        if importer.deleted:
            names = ", ".join(sorted(importer.deleted))
            raise CommandError(spoken(_("Deleted during the import: %s. Import again to bring it back whole.") % names))
        found_pages = importer.counts.keys() & {*PAGES, Outcome.DUPLICATE}
        if not found_pages and not importer.records:
            raise CommandError(_("No page was found in it. It must be a WARC file, or JSONL as `export` writes it."))
        counts = [f"{number:,} {str(labels.OUTCOMES[outcome]).lower()}" for outcome, number in importer.counts.items()]
        if importer.records:
            counts.append(_("%s records") % f"{importer.records:,}")
        self.stdout.write(_("Imported: %s") % ", ".join(counts))
