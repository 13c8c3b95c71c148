import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from crawls import command
from crawls.models import Site
from crawls.reports import tables
from crawls.terminal import json_line, plain
from crawls.web import urls
from search import indexer
from search.backends.base import DiskFull, Elsewhere
from search.forms import COLUMNS, DEFAULT_LIMIT, DERIVED_FILTERS, MAX_LIMIT, SearchForm
from search.present.highlight import Marked
from search.query import cost
from search.query.filters import FILTERS
from search.results import Results


def add_filter_flags(parser: ArgumentParser) -> None:
    for name, declaration in FILTERS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", metavar=declaration.metavar, help=_(declaration.help))
    for name, help_text in DERIVED_FILTERS.items():
        parser.add_argument(f"--{name}", metavar=name.upper(), help=_(help_text))
    parser.add_argument("--order", choices=["relevance", "date"], type=str.lower)


class Command(command.Command):
    help = gettext_noop("Search every stored page. With no words, it asks for one query after another.")

    takes_queries = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("words", nargs="*", metavar="WORDS")
        add(
            "--limit",
            metavar="N",
            help=_("How many results, up to %(most)d. Default: %(usual)d.")
            % {"most": MAX_LIMIT, "usual": DEFAULT_LIMIT},
        )
        add("--offset", metavar="N", help=_("How many results to skip."))
        add_filter_flags(parser)
        add("--format", choices=tables.TYPES, type=str.lower, help=_("Write every result as a table."))
        add(
            "--fold", action="store_true", help=_("Fold near-copies, and pages that match only outside their articles.")
        )
        add("--prefix", action="store_true", help=_("Take the last word as unfinished."))
        add("--as-typed", dest="correct", action="store_false", help=_("Only suggest a correction, and do not use it."))
        add("--json", action="store_true", help=_("Write what /api/search would."))

    def handle(self, *args: Any, **options: Any) -> None:
        queries = [" ".join(options["words"])] if options["words"] else _prompt()
        for typed in queries:
            form = SearchForm({name: options.get(name) for name in SearchForm.base_fields} | {"q": typed})
            try:
                self._answer(form, options)
            except cost.Refused as error:
                if options["words"]:
                    raise CommandError(plain(error)) from None
                self.stderr.write(plain(error))

    def _answer(self, form: SearchForm, options: dict[str, Any]) -> None:
        if not form.is_valid():
            raise cost.Refused(form.problem)
        catch_up()
        if options["format"]:
            sys.stdout.buffer.writelines(tables.encode(options["format"], COLUMNS, form.all_rows(Site.objects.live())))
            return
        found = form.search(Site.objects.live())
        if found.is_refused:
            raise cost.Refused(found.notice)
        if found.notice:
            self.stderr.write(plain(found.notice))
        if options["json"]:
            sys.stdout.buffer.write(json_line(found.as_json()))
        else:
            self.stdout.write("\n".join(self._lines(found)))
        self.stdout.flush()

    def _lines(self, found: Results) -> Iterator[str]:
        for item in found.items:
            yield self._styled(item.title) + (_(" (partial match)") if item.partial and not found.is_corrected else "")
            yield f"  {plain(urls.readable(item.link))}"
            yield f"  {f'{item.date} ' if item.date else ''}{self._styled(item.snippet)}"
            if item.attached_to:
                relation = _("In the archive") if item.in_archive else _("Attached to")
                yield plain(f"  {relation}: {item.attached_to['title']}")
            if item.recognised:
                yield "  " + _("Its text was recognised from a picture.")
            if item.copy_count:
                yield "  " + _("Pages with nearly the same text: %s") % f"{item.copy_count:,}"
            yield ""
        has_partial = found.total > found.whole and not found.is_corrected
        partial = _(", %s of them partial") % f"{found.total - found.whole:,}" if has_partial else ""
        said = ngettext("%(total)s page found%(partial)s.", "%(total)s pages found%(partial)s.", found.total)
        yield said % {"total": f"{found.total:,}", "partial": partial}
        if found.folded_outside_article:
            yield _("Not listed, as they match only outside their articles: %s") % f"{found.folded_outside_article:,}"
        for name, choices in found.filters.items():
            if len(choices) > 1:
                counts = (
                    f"{each.label if name in ('site', 'collection') else each.value} ({each.pages:,})"
                    for each in choices[:8]
                )
                yield plain(f"--{name}: {', '.join(counts)}")
        if found.suggestion and not found.is_corrected:
            yield plain(_("Did you mean: %s") % found.suggestion)

    def _styled(self, marked: Marked) -> str:
        return "".join(self.style.WARNING(plain(text)) if hit else plain(text) for text, hit in marked.pieces())


def catch_up() -> None:
    """With no server running, nothing else would mend the index or bring it up to date."""
    try:
        indexer.catch_up()
    except Elsewhere:
        return
    except DiskFull as error:
        print(error, file=sys.stderr)


def _prompt() -> Iterator[str]:
    while True:
        if sys.stdin.isatty():
            print(_("search> "), end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if not line or line.strip().lower() == "exit":
            return
        if line.strip():
            yield line.strip()
