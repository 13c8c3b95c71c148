"""A search as the page, the API and the command all see it: parse, retrieve, rerank, present."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import Any, NamedTuple, TypedDict

from django.conf.locale import LANG_INFO
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from crawls.models import Page, Site
from search import reranking, result_folding, suggestions
from search.backends import configured
from search.backends.base import Elsewhere, Hits
from search.backends.document import type_of
from search.present import snippets
from search.present.highlight import Highlighter, Marked
from search.query import cost, syntax
from search.query.filters import FACETS, Filters
from search.reranking import Match

_MOST_COPIES_NAMED = 5


class PageLink(TypedDict):
    url: str
    title: str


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
    # It has the query's words only outside its article.
    outside_article: bool = False
    # For a document, the page that it hangs on.
    attached_to: PageLink | None = None
    # The first few of the near-copies that are folded under it.
    copies: list[PageLink] = field(default_factory=list)
    copy_count: int = 0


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
    # How many of the total are folded away, and how many of those because they match only outside their articles.
    folded: int = 0
    folded_outside_article: int = 0

    def as_json(self) -> dict[str, Any]:
        results = [
            vars(item) | {"title": item.title.text, "snippet": item.snippet.text, "highlights": item.snippet.spans}
            for item in self.items
        ]
        filters = {name: [choice._asdict() for choice in choices] for name, choices in self.filters.items()}
        answer = {"total": self.total, "results": results, "filters": filters}
        if self.folded:
            answer["folded"] = self.folded
        if self.suggestion:
            answer["suggestion"] = self.suggestion
        if self.notice:
            answer["notice"] = self.notice
        return answer


def search(
    typed: str,
    sites: QuerySet[Site],
    limit: int = 10,
    offset: int = 0,
    filters: Filters | None = None,
    by_date: bool = False,
    fold: bool = False,
) -> Results:
    """Search these `sites`; nothing that comes back tells of any other. With `fold`, see `result_folding.fold`."""
    site_names = dict(sites.values_list("pk", "name"))
    site_ids = list(site_names)

    # Parse: from text to a Query.
    query = syntax.parse(typed)
    if not query.wanted or not site_ids:
        return Results()

    # Retrieve: from a Query to Hits, which are page ids and counts.
    find = partial(configured.backend().find, query, site_ids, filters or Filters(), by_date)
    try:
        if fold:
            listed = result_folding.fold(partial(find, for_folding=True), offset, offset + limit)
        else:
            listed = result_folding.unfolded(find(offset, offset + limit))
    except Elsewhere as error:
        return Results(notice=str(error))
    except cost.Refused as error:
        return Results(notice=str(error), is_refused=True)

    hits = listed.hits

    # Rerank: from Hits to Matches, which are the pages to show, in their order.
    text_chars = snippets.chars_for_each(len(hits.ids))
    matches = reranking.rerank(hits, offset, site_names, text_chars)

    # Present: from Matches to Results.
    items = _present(matches, query, site_names, text_chars, listed.copies)
    results = Results(listed.total, listed.whole, items, _choices(hits, site_names))
    results.folded = listed.total - hits.total
    results.folded_outside_article = listed.outside_article
    if hits.is_incomplete:
        results.notice = _("The search index is being rebuilt, so some pages are missing for now.")
    elif not hits.whole:
        results.suggestion = suggestions.spelling(typed, query, site_ids)
    return results


def _present(
    matches: list[Match],
    query: syntax.Query,
    site_names: dict[int, str],
    text_chars: int,
    copies_of: dict[int, list[int]],
) -> list[Result]:
    parents = _parents(matches)
    named_copies = _named_copies(matches, copies_of, site_names)
    highlighter = Highlighter(query)
    snippet_of = snippets.choose(matches, highlighter, text_chars)
    return [
        Result(
            id=match.pk,
            url=match.url,
            link=_link(match, snippet_of[match.pk]),
            title=highlighter.mark(match.title, match.is_partial),
            snippet=snippet_of[match.pk],
            partial=match.is_partial,
            site=site_names[match.site],
            language=match.language,
            type=type_of(match.media_type),
            date=match.published,
            outside_article=match.is_outside_article,
            attached_to=parents.get(match.pk),
            copies=named_copies[match.pk],
            copy_count=len(copies_of.get(match.pk, ())),
        )
        for match in matches
    ]


def _parents(matches: list[Match]) -> dict[int, PageLink]:
    """By the ids of the documents among the matches, the pages that they hang on."""
    documents = [match for match in matches if match.parent_key]
    pages = Page.objects.filter(
        site__in={each.site for each in documents}, key__in={each.parent_key for each in documents}
    )
    by_place = {(page.site_id, page.key): page for page in pages.only("site", "key", "url", "title", "headline")}
    found = {each.pk: by_place.get((each.site, each.parent_key or 0)) for each in documents}
    return {pk: PageLink(url=page.url, title=str(page)) for pk, page in found.items() if page}


def _named_copies(
    matches: list[Match], copies_of: dict[int, list[int]], sites: Iterable[int]
) -> dict[int, list[PageLink]]:
    wanted = {match.pk: copies_of.get(match.pk, [])[:_MOST_COPIES_NAMED] for match in matches}
    pages = Page.objects.filter(site__in=sites).only("url", "title", "headline")
    stored = pages.in_bulk([pk for ids in wanted.values() for pk in ids])
    return {
        result: [PageLink(url=stored[pk].url, title=str(stored[pk])) for pk in ids if pk in stored]
        for result, ids in wanted.items()
    }


def _link(match: Match, snippet: Marked) -> str:
    """A PDF opens at the page that the snippet is from."""
    if not match.leaves:
        return match.url
    return f"{match.url}#page={bisect_right(match.leaves, snippet.place)}"


def _choices(hits: Hits, site_names: dict[int, str]) -> dict[str, list[Choice]]:
    return {
        facet: [Choice(value, _label(facet, value, site_names), pages) for value, pages in hits.facets.get(facet, ())]
        for facet in FACETS
    }


def _label(facet: str, value: Any, site_names: dict[int, str]) -> str:
    if facet == "site":
        return site_names[value]
    if facet == "language":
        # Django knows only zh-hans and zh-hant by name.
        return "中文" if value == "zh" else str(LANG_INFO.get(value, {}).get("name_local", value))
    if facet == "type":
        return {"html": _("Web page"), "text": _("Plain text")}.get(value, str(value).upper())
    return str(value)
