"""A search as the page, the API and the command all see it."""

from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from django.conf.locale import LANG_INFO
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from crawls.models import Site
from search import suggestions
from search.backends.tantivy import documents, index, store
from search.backends.tantivy.index import Filters, Hits
from search.present import snippets
from search.present.highlight import Highlighter, Marked
from search.query import cost, syntax


@dataclass(frozen=True)
class Result:
    id: int
    url: str
    link: str
    title: Marked
    snippet: Marked
    partial: bool
    site: str
    language: str
    type: str
    date: date | None


class Choice(NamedTuple):
    value: Any
    label: str
    pages: int


@dataclass
class Results:
    total: int = 0
    whole: int = 0
    items: list[Result] = field(default_factory=list)
    filters: dict[str, list[Choice]] = field(default_factory=dict)
    suggestion: str = ""
    # Why pages may be missing.
    notice: str = ""
    # The query got no answer, for the reason in the notice.
    is_refused: bool = False

    def as_json(self) -> dict[str, Any]:
        results = [
            vars(item) | {"title": item.title.text, "snippet": item.snippet.text, "highlights": item.snippet.spans}
            for item in self.items
        ]
        filters = {name: [choice._asdict() for choice in choices] for name, choices in self.filters.items()}
        notes = {"suggestion": self.suggestion, "notice": self.notice}
        return {"total": self.total, "results": results, "filters": filters} | {k: v for k, v in notes.items() if v}


def search(
    typed: str,
    sites: QuerySet[Site],
    limit: int = 10,
    offset: int = 0,
    filters: Filters | None = None,
    by_date: bool = False,
) -> Results:
    """Search these `sites`; nothing that comes back tells of any other."""
    query, names = syntax.parse(typed), dict(sites.values_list("pk", "name"))
    if not query.wanted or not names:
        return Results()
    try:
        hits, is_whole = index.ask(
            lambda searcher: index.find(
                searcher, query, [*names], filters or Filters(), by_date, offset, offset + limit
            ),
            Hits(),
        )
    except store.Elsewhere as error:
        return Results(notice=str(error))
    except cost.Refused as error:
        return Results(notice=str(error), is_refused=True)
    results = Results(hits.total, hits.whole, _items(hits, offset, Highlighter(query), names))
    for name in index.FACETS:
        results.filters[name] = [Choice(v, _label(name, v, names), n) for v, n in hits.facets.get(name, ())]
    if not is_whole:
        results.notice = _("The search index is being rebuilt, so some pages are missing for now.")
    elif not hits.whole:
        results.suggestion = suggestions.spelling(typed, query, [*names])
    return results


def _items(hits: Hits, offset: int, highlighter: Highlighter, names: dict[int, str]) -> list[Result]:
    columns = ("site", "url", "title", "leaves", "language", "media_type", "published")
    rows = [row for row in snippets.read(hits.ids, columns) if row["site"] in names]
    partial_ids = set(hits.ids[max(0, hits.whole - offset) :])
    passages = snippets.choose(rows, highlighter, partial_ids)
    items = []
    for row in rows:
        snippet, partial = passages[row["pk"]], row["pk"] in partial_ids
        title = highlighter.mark(row["title"], partial)
        kind = documents.TYPES.get(row["media_type"], "html")
        facts = (names[row["site"]], row["language"], kind, row["published"])
        leaf = f"#page={bisect_right(row['leaves'], snippet.place)}" if row["leaves"] else ""
        items.append(Result(row["pk"], row["url"], row["url"] + leaf, title, snippet, partial, *facts))
    return items


def _label(facet: str, value: Any, names: dict[int, str]) -> str:
    if facet == "site":
        return names[value]
    if facet == "language":
        return "中文" if value == "zh" else str(LANG_INFO.get(value, {}).get("name_local", value))
    return {"html": _("Web page"), "text": _("Plain text")}.get(value, str(value).upper())
