import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.core.management import BaseCommand, CommandError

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


class Command(BaseCommand):
    help = "Search every stored page. With no words, it asks for one query after another."
    requires_system_checks = ()

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Any:
        parser = super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)
        parse_flag = parser._parse_optional

        def parse_known_flag(word: str) -> Any:
            """In `search tea -hot`, -hot is part of the query."""
            flag = word.partition("=")[0]
            return parse_flag(word) if flag in parser._option_string_actions else None

        parser._parse_optional = parse_known_flag  # type: ignore[method-assign,assignment]
        return parser

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("words", nargs="*", metavar="WORDS")
        add("--limit", metavar="N", help=f"How many results, up to {MAX_LIMIT}. Default: {DEFAULT_LIMIT}.")
        add("--offset", metavar="N", help="How many results to skip.")
        for name, declaration in FILTERS.items():
            add(f"--{name.replace('_', '-')}", metavar=declaration.metavar, help=declaration.help)
        for name, help_text in DERIVED_FILTERS.items():
            add(f"--{name}", metavar=name.upper(), help=help_text)
        add("--order", choices=["relevance", "date"], type=str.lower)
        add("--format", choices=tables.TYPES, type=str.lower, help="Write every result as a table.")
        add("--fold", action="store_true", help="Fold near-copies, and pages that match only outside their articles.")
        add("--prefix", action="store_true", help="Take the last word as unfinished.")
        add("--as-typed", dest="correct", action="store_false", help="Only suggest a correction, and do not use it.")
        add("--json", action="store_true", help="Write what /api/search would.")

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
        _catch_up()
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
            yield self._styled(item.title) + (" (partial match)" if item.partial and not found.is_corrected else "")
            yield f"  {plain(urls.readable(item.link))}"
            yield f"  {f'{item.date} ' if item.date else ''}{self._styled(item.snippet)}"
            if item.attached_to:
                yield plain(f"  {'In the archive' if item.in_archive else 'Attached to'}: {item.attached_to['title']}")
            if item.recognised:
                yield "  Its text was recognised from a picture."
            if item.copy_count:
                yield f"  Pages with nearly the same text: {item.copy_count:,}"
            yield ""
        has_partial = found.total > found.whole and not found.is_corrected
        partial = f", {found.total - found.whole:,} of them partial" if has_partial else ""
        yield f"{found.total:,} page{'' if found.total == 1 else 's'} found{partial}."
        if found.folded_outside_article:
            yield f"Not listed, as they match only outside their articles: {found.folded_outside_article:,}"
        for name, choices in found.filters.items():
            if len(choices) > 1:
                counts = (
                    f"{each.label if name in ('site', 'collection') else each.value} ({each.pages:,})"
                    for each in choices[:8]
                )
                yield plain(f"--{name}: {', '.join(counts)}")
        if found.suggestion and not found.is_corrected:
            yield plain(f"Did you mean: {found.suggestion}")

    def _styled(self, marked: Marked) -> str:
        return "".join(self.style.WARNING(plain(text)) if hit else plain(text) for text, hit in marked.pieces())


def _catch_up() -> None:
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
            print("search> ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if not line or line.strip().lower() == "exit":
            return
        if line.strip():
            yield line.strip()
