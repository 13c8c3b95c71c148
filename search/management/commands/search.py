import sys
import threading
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.core.management import BaseCommand, CommandError

from crawls.models import ChangedPage, Site
from crawls.reports import tables
from crawls.terminal import json_line, plain
from crawls.web import urls
from search import indexer
from search.backends.tantivy import store
from search.forms import COLUMNS, MAX_LIMIT, SearchForm
from search.present.highlight import Marked
from search.query import cost
from search.results import Results


class Command(BaseCommand):
    help = "Search every stored page. With no words, it asks for one query after another."
    requires_system_checks = ()

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Any:
        parser = super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)
        flags, classify = parser._option_string_actions, parser._parse_optional
        # In `search tea -hot`, -hot is part of the query.
        parser._parse_optional = lambda word: classify(word) if word.partition("=")[0] in flags else None  # type: ignore[method-assign,assignment]
        return parser

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("words", nargs="*", metavar="WORDS")
        add("--limit", metavar="N", help=f"How many results, up to {MAX_LIMIT}. Default: 10.")
        add("--offset", metavar="N", help="How many results to skip.")
        add("--site", help="Only this site, by its name or number.")
        add("--language", metavar="CODE", help="Only this language, such as zh or en.")
        add("--type", help="Only this type, such as html or text.")
        add("--since", metavar="DATE", help="Only pages dated on or after it, as 2024-01-31.")
        add("--until", metavar="DATE", help="Only pages dated on or before it.")
        add("--order", choices=["relevance", "date"], type=str.lower)
        add("--format", choices=tables.TYPES, type=str.lower, help="Write every result as a table.")
        add("--json", action="store_true", help="Write what /api/search would.")

    def handle(self, *args: Any, **options: Any) -> None:
        for typed in [" ".join(options["words"])] if options["words"] else _prompt():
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
            self.stderr.write(found.notice)
        if options["json"]:
            sys.stdout.buffer.write(json_line(found.as_json()))
        else:
            self.stdout.write("\n".join(self._lines(found)))
        self.stdout.flush()

    def _lines(self, found: Results) -> Iterator[str]:
        for item in found.items:
            yield self._styled(item.title) + (" (partial match)" if item.partial else "")
            yield from (f"  {plain(urls.readable(item.link))}", f"  {self._styled(item.snippet)}", "")
        partial = f", {found.total - found.whole:,} of them partial" if found.total > found.whole else ""
        yield f"{found.total:,} page{'' if found.total == 1 else 's'} found{partial}."
        for name, choices in found.filters.items():
            if len(choices) > 1:
                counts = (f"{each.label if name == 'site' else each.value} ({each.pages:,})" for each in choices[:8])
                yield plain(f"--{name}: {', '.join(counts)}")
        if found.suggestion:
            yield plain(f"Did you mean: {found.suggestion}")

    def _styled(self, marked: Marked) -> str:
        return "".join(self.style.WARNING(plain(text)) if hit else plain(text) for text, hit in marked.pieces())


def _catch_up() -> None:
    """With no server running, nothing else would mend the index or bring it up to date."""
    try:
        for _ in range(2):
            indexer.update(threading.Event(), lambda: not ChangedPage.objects.filter(applied=False).exists())
    except store.Elsewhere:
        return
    except store.DiskFull as error:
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
