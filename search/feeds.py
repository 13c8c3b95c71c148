"""Atom feeds of pages, and a search as one."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time
from html import escape
from typing import NamedTuple
from urllib.parse import urlencode

from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed

from crawls.models import Page, SiteQuerySet
from crawls.terminal import plain
from crawls.web import urls
from search import retrieving
from search.backends import configured
from search.backends.base import Elsewhere, Unreachable
from search.forms import SearchForm
from search.models import HiddenPage, Portal
from search.present.highlight import Highlighter
from search.query import cost

MOST_ENTRIES = 50
# A summary comes from no further into an article.
_ARTICLE_CHARS = 20_000
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


class Entry(NamedTuple):
    # A reader shows an entry once for each id.
    id: str
    title: str
    link: str
    summary: str
    updated: datetime
    published: datetime | None = None


def of_search(request: HttpRequest, form: SearchForm, sites: SiteQuerySet) -> HttpResponse:
    """`form` is valid. It has the whole matches in articles, as a watch does."""
    typed = form.cleaned_data["q"]
    site_ids = list(form.in_collection(sites).values_list("pk", flat=True))
    query = retrieving.read_query(typed, site_ids)
    try:
        backend = configured.backend()
        ids = backend.newest_articles(query, site_ids, form.filters(sites), MOST_ENTRIES) if query.wanted else []
    except (Elsewhere, cost.Refused) as error:
        status = 503 if isinstance(error, Unreachable) else 400
        return HttpResponse(str(error), "text/plain; charset=utf-8", status=status)
    highlighter = Highlighter(query)
    newest = sorted(with_articles(ids, site_ids), key=lambda page: (_day(page), page.first_seen), reverse=True)
    entries = (
        Entry(
            id=page.url,
            title=str(page),
            link=link_to(page, request.build_absolute_uri("/")),
            summary=highlighter.snippet(page.article, []).text,
            updated=page.changed_at,
            published=datetime.combine(page.published, time(12), UTC) if page.published else page.first_seen,
        )
        for page in newest[:MOST_ENTRIES]
    )
    return atom(request, typed, f"{reverse('search')}?{urlencode({'q': typed})}", entries)


def _day(page: Page) -> date:
    return page.published or page.first_seen.date()


def with_articles(ids: Iterable[int], site_ids: Iterable[int]) -> Iterator[Page]:
    """Each has only the start of its article, and no other body."""
    pages = Page.objects.filter(~HiddenPage.has_each_page(), pk__in=ids, site__in=site_ids).defer(*Page.BODIES)
    for page in pages.annotate(opening=Left("article", _ARTICLE_CHARS)):
        page.article = page.opening
        yield page


def link_to(page: Page, origin: str) -> str:
    """No browser opens an address in a folder, so that leads to the saved copy."""
    return origin.rstrip("/") + reverse("saved", args=[page.pk]) if urls.is_in_folder(page.url) else page.url


def atom(request: HttpRequest, title: str, path: str, entries: Iterable[Entry]) -> HttpResponse:
    """`path` is the screen that the feed stands for."""
    portal = Portal.read()
    own_url = request.build_absolute_uri()
    link = request.build_absolute_uri(path)
    feed = Atom1Feed(
        _text(f"{title} · {portal}"), link, None, author_name=_text(str(portal)), feed_url=own_url, feed_guid=own_url
    )
    for entry in entries:
        # Django declares a summary to be HTML.
        summary = escape(_text(entry.summary))
        dates = {"pubdate": entry.published, "updateddate": entry.updated}
        feed.add_item(_text(entry.title), entry.link, summary, unique_id=entry.id, **dates)  # type: ignore[arg-type]
    return HttpResponse(feed.writeString("utf-8"), feed.content_type, headers={"Cache-Control": "private"})


def _text(crawled: str) -> str:
    return _NOT_IN_XML.sub(" ", plain(crawled))
