import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from crawls import command
from crawls.command import spoken
from crawls.models import Record, Site
from crawls.reports import exports, tables


class Command(command.Command):
    help = gettext_noop("Write the stored pages, or the records, to standard output.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "--format",
            choices=[*tables.TYPES, "markdown"],
            default="jsonl",
            type=str.lower,
            help=_("Default: %(default)s."),
        )
        add("--records", nargs="?", const="", metavar="KIND", help=_("Records rather than pages: all, or of one kind."))
        add("--site", help=_("Only this site, by its name, number or start URL."))

    def handle(self, *args: Any, **options: Any) -> None:
        sites = Site.objects.live().order_by("pk")
        if options["site"] and not (sites := sites.named(options["site"])):
            raise CommandError(spoken(_("--site: no site is called “%s”.") % options["site"]))
        if options["format"] == "xlsx" and sys.stdout.isatty():
            raise CommandError(_("Send a workbook to a file, as in: export --format xlsx > out.xlsx"))
        if options["format"] == "markdown":
            if options["records"] is not None:
                raise CommandError(_("--format markdown writes pages. For --records, choose jsonl, csv or xlsx."))
            if sys.stdout.isatty():
                raise CommandError(_("Send the archive to a file, as in: export --format markdown > pages.zip"))
            # It loads Beautiful Soup, which the other formats do without.
            from crawls.reports import markdown

            sys.stdout.buffer.writelines(markdown.archive(sites))
            return
        columns, rows = list(exports.PAGE_COLUMNS), exports.pages(sites, None)
        if options["records"] is not None:
            columns, rows = exports.records(sites, Record.objects.all(), options["records"] or None, None)
        elif options["format"] == "jsonl" and (left_out := exports.records_without_pages(sites)):
            self.say(_("%s records are on pages that are not stored. --records writes them.") % f"{left_out:,}")
        sys.stdout.buffer.writelines(tables.encode(options["format"], columns, rows))
