"""A search as the page, the API and the command all see it: parse, retrieve, rerank, present."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple, TypedDict

from django.conf.locale import LANG_INFO
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from crawls.models import Page, Site
from crawls.web import urls
from search import matches, reranking, retrieving, sections
from search.backends.base import Elsewhere, Group, Hits, Unreachable
from search.backends.document import type_of
from search.matches import Match
from search.models import HiddenPage
from search.present import snippets
from search.present.highlight import Highlighter, Marked
from search.query import cost
from search.query.filters import FACETS, Filters
from search.query.syntax import Query

_MOST_COPIES_NAMED = 5
_MOST_CHOICES = 30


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
    # Where in its article `link` opens, in characters.
    place: int = 0
    # Some of its text was recognised from pictures, and may have mistakes.
    recognised: bool = False
    # A browser cannot open a file in a folder, so this path on the search's own server gives it.
    download: str | None = None
    # If so, `attached_to` is its archive.
    in_archive: bool = False
    # The heading of the section that `link` opens.
    section: str = ""
    pinned: bool = False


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
    # Why pages may be missing, or are not those of the query as it was typed.
    notice: str = ""
    # The query got no answer, for the reason in the notice.
    is_refused: bool = False
    # How many of the total are folded away, and how many of those because they match only outside their articles.
    folded: int = 0
    folded_outside_article: int = 0
    # These are the results of the suggestion.
    is_corrected: bool = False
    # By a site's id, how many pages it has, whichever site is chosen.
    pages_by_site: dict[int, int] = field(default_factory=dict)
    # The index is out of reach or still being built, as the notice says.
    is_incomplete: bool = False

    @property
    def is_unavailable(self) -> bool:
        """It was refused through no fault of the query's."""
        return self.is_refused and self.is_incomplete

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
        if self.is_corrected:
            answer["corrected"] = True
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
    prefix: bool = False,
    correct: bool = True,
) -> Results:
    """Search these `sites`; nothing that comes back tells of any other.

    With `fold`, see `result_folding.fold`. With `prefix`, the last word may be unfinished. Unless it may `correct`
    the query, a correction is only suggested.
    """
    site_names = dict(sites.values_list("pk", "name"))
    site_ids = list(site_names)

    # Parse: from text to a Query.
    query = retrieving.read_query(typed, site_ids, prefix)
    if not query.wanted or not site_ids:
        return Results()

    # Retrieve: from a Query to Hits, which are page ids and counts.
    is_reranked = bool(limit) and offset < reranking.WINDOW and not by_date
    start, end = (0, max(offset + limit, reranking.WINDOW)) if is_reranked else (offset, offset + limit)
    request = retrieving.Request(site_ids, filters or Filters(), by_date, start, end, fold, prefix)
    try:
        with cost.limited(cost.MOST_SECONDS):
            found = retrieving.retrieve(typed, query, request, correct)
    except Unreachable as error:
        return Results(notice=str(error), is_refused=True, is_incomplete=True)
    except Elsewhere as error:
        return Results(notice=str(error), is_incomplete=True)
    except cost.Refused as error:
        return Results(notice=str(error), is_refused=True)
    hits = found.listed.hits

    # Rerank: from Hits to Matches, which are the pages to show, in their order.
    finder = sections.Finder(found.query, hits.weights)
    if is_reranked:
        shown = _reranked(hits, found.query, site_names, finder)[offset : offset + limit]
    else:
        shown = matches.load(hits.by_id, site_names, finder)

    # Present: from Matches to Results.
    return Results(
        total=found.listed.total,
        whole=0 if found.is_corrected else found.listed.whole,
        items=_present(shown, found, site_names),
        filters=_choices(hits, site_names),
        suggestion=found.suggestion,
        notice=" ".join(_notices(typed, found)),
        folded=found.listed.total - hits.total,
        folded_outside_article=found.listed.outside_article,
        is_corrected=found.is_corrected,
        is_incomplete=hits.is_incomplete,
        pages_by_site=dict(hits.facets.get("site", ())),
    )


def _reranked(hits: Hits, query: Query, site_names: dict[int, str], finder: sections.Finder) -> list[Match]:
    """The window is loaded by itself, so that its order does not depend on how many results are asked for."""
    ordered = list(hits.by_id.items())
    with cost.limited(matches.MOST_SECONDS):
        window = matches.load(dict(ordered[: reranking.WINDOW]), site_names, finder)
        rest = matches.load(dict(ordered[reranking.WINDOW :]), site_names, finder)
    return [*reranking.rerank(window, query, finder, sum(hits.weights.values())), *rest]


def _notices(typed: str, found: retrieving.Retrieved) -> Iterable[str]:
    if found.is_corrected:
        said = _("No page matches “%(typed)s”, so these are the results for “%(corrected)s”.")
        yield said % {"typed": typed, "corrected": found.suggestion}
    if found.listed.hits.is_incomplete:
        yield _("The search index is being rebuilt, so some pages are missing for now.")
    if found.meant.notice:
        yield found.meant.notice


def _present(shown: list[Match], found: retrieving.Retrieved, site_names: dict[int, str]) -> list[Result]:
    parents = _parents(shown)
    copies_of = found.listed.copies
    named_copies = _named_copies(shown, copies_of, site_names)
    highlighter = Highlighter(found.query)
    snippet_of = snippets.choose(shown, highlighter, found.meant.passages)
    place_of = {match.pk: snippets.opens_at(match, snippet_of[match.pk]) for match in shown}
    return [
        Result(
            id=match.pk,
            url=match.url,
            link=snippets.link(match, place_of[match.pk]),
            title=highlighter.mark(match.headline, match.hit.is_partial),
            snippet=snippet_of[match.pk],
            # What matches a correction does not match what was typed.
            partial=match.hit.is_partial or found.is_corrected,
            site=site_names[match.site],
            language=match.language,
            type=type_of(match.media_type),
            date=match.published,
            outside_article=match.hit.group == Group.OUTSIDE_ARTICLE,
            attached_to=parents.get(match.pk),
            copies=named_copies[match.pk],
            copy_count=len(copies_of.get(match.pk, ())),
            place=place_of[match.pk] if match.is_article else 0,
            recognised=match.is_recognised,
            download=reverse("file", args=[match.pk]) if urls.is_in_folder(match.url) else None,
            in_archive=bool(urls.member_of(match.url)),
            section=snippets.section(match, place_of[match.pk]),
            pinned=match.hit.group == Group.PINNED,
        )
        for match in shown
    ]


def _parents(shown: list[Match]) -> dict[int, PageLink]:
    """By the ids of the documents that are shown, the pages that they hang on."""
    documents = [match for match in shown if match.parent_key]
    pages = Page.objects.filter(
        site__in={each.site for each in documents}, key__in={each.parent_key for each in documents}
    ).exclude(HiddenPage.has_each_page())
    by_place = {(page.site_id, page.key): page for page in pages.only("site", "key", "url", "title", "headline")}
    found = {each.pk: by_place.get((each.site, each.parent_key or 0)) for each in documents}
    return {pk: PageLink(url=page.url, title=str(page)) for pk, page in found.items() if page}


def _named_copies(
    shown: list[Match], copies_of: dict[int, list[int]], sites: Iterable[int]
) -> dict[int, list[PageLink]]:
    wanted = {match.pk: copies_of.get(match.pk, [])[:_MOST_COPIES_NAMED] for match in shown}
    pages = Page.objects.filter(site__in=sites).only("url", "title", "headline")
    stored = pages.in_bulk([pk for ids in wanted.values() for pk in ids])
    return {
        result: [PageLink(url=stored[pk].url, title=str(stored[pk])) for pk in ids if pk in stored]
        for result, ids in wanted.items()
    }


def _choices(hits: Hits, site_names: dict[int, str]) -> dict[str, list[Choice]]:
    commonest = {facet: hits.facets.get(facet, [])[:_MOST_CHOICES] for facet in FACETS}
    return {
        facet: [Choice(value, label_of(facet, value, site_names), pages) for value, pages in commonest[facet]]
        for facet in FACETS
    }


def label_of(facet: str, value: Any, site_names: dict[int, str]) -> str:
    if facet == "site":
        return site_names[value]
    if facet == "language":
        # Django knows only zh-hans and zh-hant by name.
        return _("Chinese") if value == "zh" else _(str(LANG_INFO.get(value, {}).get("name", value)))
    if facet == "type":
        return {"html": _("Web page"), "text": _("Plain text"), "md": "Markdown"}.get(value, str(value).upper())
    return str(value)
