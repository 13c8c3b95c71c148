import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from crawls.models import Record, Site
from crawls.reports import exports, tables
from crawls.terminal import plain


class Command(BaseCommand):
    help = "Write the stored pages, or the records, to standard output."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "--format",
            choices=[*tables.TYPES, "markdown"],
            default="jsonl",
            type=str.lower,
            help="Default: %(default)s.",
        )
        add("--records", nargs="?", const="", metavar="KIND", help="Records rather than pages: all, or of one kind.")
        add("--site", help="Only this site, by its name, number or start URL.")

    def handle(self, *args: Any, **options: Any) -> None:
        sites = Site.objects.live().order_by("pk")
        if options["site"] and not (sites := sites.named(options["site"])):
            raise CommandError(plain(f"--site: no site is called “{options['site']}”."))
        if options["format"] == "xlsx" and sys.stdout.isatty():
            raise CommandError("Send a workbook to a file, as in: export --format xlsx > out.xlsx")
        if options["format"] == "markdown":
            if options["records"] is not None:
                raise CommandError("--format markdown writes pages. For --records, choose jsonl, csv or xlsx.")
            if sys.stdout.isatty():
                raise CommandError("Send the archive to a file, as in: export --format markdown > pages.zip")
            # It loads Beautiful Soup, which the other formats do without.
            from crawls.reports import markdown

            sys.stdout.buffer.writelines(markdown.archive(sites))
            return
        columns, rows = list(exports.PAGE_COLUMNS), exports.pages(sites, None)
        if options["records"] is not None:
            columns, rows = exports.records(sites, Record.objects.all(), options["records"] or None, None)
        elif options["format"] == "jsonl" and (left_out := exports.records_without_pages(sites)):
            self.stderr.write(f"{left_out:,} records are on pages that are not stored. --records writes them.", str)
        sys.stdout.buffer.writelines(tables.encode(options["format"], columns, rows))
