"""Which announced pages are news at all, judged when their crawl has ended and their articles are final."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache

from django.db.models import QuerySet
from django.utils import timezone

from crawls.changes import applying
from crawls.database import chunks
from crawls.models import Change, Page, Site
from crawls.web.compare import articles
from watches.models import News

_LONGEST_WAIT_FOR_SCANS = timedelta(hours=6)
_PAGES_AT_ONCE = 50
_COLUMNS = (
    "site",
    "key",
    "url",
    "title",
    "headline",
    "listing",
    "awaits_scans",
    "changed_at",
    "article_recipe",
    "article_digest",
)


@dataclass
class Sifted:
    news: list[News] = field(default_factory=list)
    # By their keys, the ids of its pages that are articles. The rest is only for a watch on that very page.
    article_ids: dict[int, int] = field(default_factory=dict)
    # Their pages' text is still being recognised.
    waiting: list[News] = field(default_factory=list)
    # Their pages are gone or held back. If one is accepted, it is announced and noted again.
    withdrawn: list[News] = field(default_factory=list)


def sift(site: Site, noted: Sequence[News]) -> Sifted:
    sifted = Sifted()
    of_pages: list[News] = []
    for news in noted:
        if news.kind in News.PROBLEMS:
            sifted.news.append(news)
        elif site.first_crawled_at and news.at > site.first_crawled_at:
            (of_pages if news.kind in (News.Kind.NEW, News.Kind.CHANGED) else sifted.news).append(news)
    applied = site.changes.filter(state=Change.State.APPLIED)
    digest_of = cache(_article_digest_of)
    listings = _likenesses_of_listings(site) if of_pages else set()
    for chunk in chunks(of_pages, _PAGES_AT_ONCE):
        keys = [news.subject for news in chunk]
        pages = {page.key: page for page in site.pages.filter(key__in=keys).only(*_COLUMNS)}
        edits = applied.filter(key__in=keys, kind=Change.Kind.CHANGED, at__gte=min(news.at for news in chunk))
        # The earliest of a page's counts.
        versions = {
            key: content for _pk, key, content in sorted(edits.values_list("pk", "key", "content"), reverse=True)
        }
        arrivals = [pages[news.subject] for news in chunk if news.kind == News.Kind.NEW and news.subject in pages]
        known = _removed_articles(applied, arrivals, digest_of)
        for news in chunk:
            page = pages.get(news.subject)
            if page is None:
                sifted.withdrawn.append(news)
            elif page.awaits_scans and timezone.now() - news.at < _LONGEST_WAIT_FOR_SCANS:
                sifted.waiting.append(news)
            elif news.kind == News.Kind.NEW or _is_edited(page, versions.get(page.key)):
                sifted.news.append(news)
                has_only_moved = news.kind == News.Kind.NEW and page.article_digest in known
                if not (page.listing or has_only_moved or _likeness(page) in listings):
                    sifted.article_ids[page.key] = page.pk
    return sifted


def _likenesses_of_listings(site: Site) -> set[tuple[str, str]]:
    """A list's new last page may have one row, and then looks like an article. Its other pages give it away."""
    return set(map(_likeness, site.pages.filter(listing=True).only("site", "url", "title", "headline")))


def _likeness(page: Page) -> tuple[str, str]:
    return str(page), re.sub(r"\d+", "", page.url)


def _removed_articles(applied: QuerySet[Change], arrivals: list[Page], digest_of: Callable[[int], int]) -> set[int]:
    """The digests of those that had these pages' headlines. A page with one of them has only moved, or come back."""
    namesakes = applied.filter(kind=Change.Kind.REMOVED, title__in={str(page) for page in arrivals})
    return set(map(digest_of, namesakes.values_list("pk", flat=True)))


def _article_digest_of(removal_id: int) -> int:
    content = Change.objects.filter(pk=removal_id).values_list("content", flat=True).first()
    return applying.unpack(content).article_digest if content else 0


def _is_edited(page: Page, version: bytes | memoryview | None) -> bool:
    """A crawl that cannot compare two articles, as after an upgrade, takes even a counter for a change."""
    if version is None:
        return True
    old = applying.unpack(version)
    if old.article_recipe == page.article_recipe:
        return True
    before = articles.Texts(*(getattr(old, name) for name in articles.Texts._fields))
    after = articles.Texts(*Page.objects.filter(pk=page.pk).values_list(*articles.Texts._fields).first() or before)
    return old.article_digest != page.article_digest and articles.is_edited(before, after)
