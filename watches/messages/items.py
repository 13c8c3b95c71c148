"""A report's news as its owner may see it at this moment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.conf import settings
from django.db.models.functions import Left
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from crawls.database import chunks
from crawls.models import Change, Page, Record
from crawls.reports import change_lists
from crawls.web import reasons, urls
from crawls.web.compare.diffs import Piece
from crawls.wording.reasons import worded
from search import feeds, retrieving
from search.models import HiddenPage
from search.present.highlight import Highlighter
from watches.models import News, Report, Watch

Kind = News.Kind

_ARTICLE_CHARS = 500_000
_PAGES_AT_ONCE = 25
_COLUMNS = ("site", "key", "url", "title", "headline", "published", "parent_key")
_OPENING_CHARS = 160
_MOST_PASSAGES = 3
_MOST_SPOTS = 8
_MOST_FIELDS = 12
_CONTEXT_CHARS = 25
_PASSAGE_CHARS = 120


@dataclass
class Item:
    label: str
    headline: str
    day: date
    url: str
    # A matching passage, a short diff, or a record's values.
    lines: list[str] = field(default_factory=list)


class Contents:
    def __init__(self, report: Report) -> None:
        self._watch = watch = report.watch
        self._site_names = dict(watch.visible_sites().values_list("pk", "name"))
        rows = (row for ids in chunks(report.news_ids) for row in News.objects.filter(pk__in=ids))
        may_crawl = watch.owner.has_perm("crawls.add_crawl")
        visible = [
            each for each in rows if each.site_id in self._site_names and (may_crawl or each.kind not in News.PROBLEMS)
        ]
        self._page_ids = _page_ids(visible)
        self.news = [
            each for each in visible if each.kind not in (Kind.NEW, Kind.CHANGED) or _place(each) in self._page_ids
        ]
        self.news.sort(key=lambda each: (each.kind not in News.PROBLEMS, each.at, each.pk))
        self._merge_by_page()
        unlisted = sum(count for site_id, count in report.unlisted.items() if int(site_id) in self._site_names)
        self.size = len(self.news) + unlisted
        is_search = watch.query and not watch.record_kind
        self._highlighter = (
            Highlighter(retrieving.read_query(watch.query, list(self._site_names))) if is_search else None
        )

    def _merge_by_page(self) -> None:
        """In a digest, a page is one item, however often it changed."""
        self._of_each_page: dict[tuple[int, int], list[News]] = {}
        for each in self.news:
            if each.kind in (Kind.NEW, Kind.CHANGED):
                self._of_each_page.setdefault(_place(each), []).append(each)
        later = {each.pk for several in self._of_each_page.values() for each in several[1:]}
        self.news = [each for each in self.news if each.pk not in later]

    def items(self, news: Sequence[News]) -> Iterator[Item]:
        for some in chunks(news, _PAGES_AT_ONCE):
            ids = [self._page_ids[_place(each)] for each in some if each.kind in (Kind.NEW, Kind.CHANGED)]
            stored = Page.objects.only(*_COLUMNS).annotate(opening=Left("article", _ARTICLE_CHARS)).in_bulk(ids)
            edited = [each.subject for each in some if each.kind == Kind.CHANGED_RECORD]
            present = dict(Record.objects.filter(pk__in=edited).values_list("pk", "values"))
            for each in some:
                if each.kind not in (Kind.NEW, Kind.CHANGED):
                    yield self._of_facts(each, present.get(each.subject, {}))
                elif page := stored.get(self._page_ids[_place(each)]):
                    yield self._of_page(each, page, page.opening)

    def _of_page(self, news: News, page: Page, article: str) -> Item:
        day = page.published if page.published and news.kind == Kind.NEW else timezone.localdate(news.at)
        item = Item(news.get_kind_display(), str(page), day, feeds.link_to(page, origin_of(self._watch)))
        if page.parent_key:
            parents = Page.objects.filter(site=page.site_id, key=page.parent_key, listing=False)
            for parent in parents.exclude(HiddenPage.has_each_page()).only("url", "title", "headline"):
                link = feeds.link_to(parent, origin_of(self._watch))
                item.lines.append(_("Attached to %(headline)s %(url)s") % {"headline": parent, "url": link})
        edits = self._of_each_page[_place(news)][-_MOST_PASSAGES:] if news.kind == Kind.CHANGED else []
        diff = [line for edit in edits for line in _diff(edit, page)]
        if self._highlighter:
            item.lines.append(self._highlighter.snippet(article, []).text)
        elif not diff:
            item.lines.append(shortened(article, _OPENING_CHARS))
        item.lines += diff
        return item

    def _of_facts(self, news: News, present: dict[str, Any]) -> Item:
        """`present` has a changed record's values as they are now, which may be days later."""
        facts, label, day = news.facts, news.get_kind_display(), timezone.localdate(news.at)
        lines = [worded(reasons.load(facts["reason"]))] if facts.get("reason") else []
        if news.kind in News.PROBLEMS:
            link = origin_of(self._watch) + reverse("crawl", args=[news.subject])
            return Item(label, self._site_names[news.site_id], day, link, lines)
        fields = sorted(facts.get("fields", ()), key=lambda each: each[0] != self._watch.field)
        for name, old, new in fields[:_MOST_FIELDS]:
            if news.kind == Kind.CHANGED_RECORD:
                now = News.as_fact(present.get(name)) if present else new
                since = _(" (now %s)") % shortened(now or "—", _PASSAGE_CHARS) if now != new else ""
                lines.append(f"{name}: {old or '—'} → {new or '—'}{since}")
            elif (new or old) != facts["title"]:
                lines.append(f"{name}: {new or old}")
        return Item(label, facts["title"] or urls.readable(facts["url"]), day, facts["url"], lines)


def shortened(text: str, most_chars: int) -> str:
    return text if len(text) <= most_chars else text[: most_chars - 1] + "…"


def origin_of(watch: Watch) -> str:
    return settings.WEBCRAWL_URL or watch.origin


def _place(news: News) -> tuple[int, int]:
    return news.site_id, news.subject


def _page_ids(news: Sequence[News]) -> dict[tuple[int, int], int]:
    """Of the pages that are still there, and not hidden."""
    found: dict[tuple[int, int], int] = {}
    for some in chunks([each for each in news if each.kind in News.OF_PAGES], 400):
        pages = Page.objects.filter(
            ~HiddenPage.has_each_page(),
            site__in={each.site_id for each in some},
            key__in=[each.subject for each in some],
        )
        found |= {(site_id, key): pk for site_id, key, pk in pages.values_list("site", "key", "pk")}
    return found


def _diff(news: News, page: Page) -> list[str]:
    """It is kept with the news, which a thousand watches may share."""
    if "diff" not in news.facts:
        edits = Change.objects.filter(site=page.site_id, key=page.key, state=Change.State.APPLIED, at__gte=news.at)
        change = edits.order_by("pk").first()
        old, new = (
            change_lists.before_and_after(change, Page.objects.filter(pk=page.pk).first()) if change else (None, None)
        )
        passages = change_lists.passages(old, new) if old and new else []
        spots = [spot for pieces in passages for spot in _spots(pieces) if any(kind != "same" for kind, _text in spot)]
        news.facts["diff"] = [line for pieces in spots[:_MOST_SPOTS] for line in _diff_lines(pieces)]
        news.facts["diff"] += [f"… +{len(spots) - _MOST_SPOTS}"] if len(spots) > _MOST_SPOTS else []
        News.objects.filter(pk=news.pk).update(facts=news.facts)
    return list(news.facts["diff"])


def _spots(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """Edits that lie apart, each with what is around it. On one line, all but the first would be cut off."""
    start = 0
    for number, (kind, text) in enumerate(pieces):
        if kind == "same" and start < number < len(pieces) - 1 and (len(text) > _CONTEXT_CHARS or "\n" in text):
            yield pieces[start : number + 1]
            start = number
    yield pieces[start:]


def _diff_lines(pieces: list[Piece]) -> Iterator[str]:
    """The passage as it was and as it is, from a little before its first difference."""
    differing = [number for number, (kind, _text) in enumerate(pieces) if kind != "same"]
    first, last = differing[0], differing[-1]
    before = "".join(text for _kind, text in pieces[:first]).rpartition("\n")[2]
    after = "".join(text for _kind, text in pieces[last + 1 :]).partition("\n")[0]
    lead = "…" + before[-_CONTEXT_CHARS:] if len(before) > _CONTEXT_CHARS else before
    for sign, left_out in (("−", "ins"), ("+", "del")):
        middle = "".join(text for kind, text in pieces[first : last + 1] if kind != left_out)
        if middle.strip() or (lead and not middle):
            tail = "" if pieces[last][1].endswith("\n") else shortened(after, _CONTEXT_CHARS)
            whole = " ".join(f"{lead}{middle[: 2 * _PASSAGE_CHARS]}{tail}".split())
            yield f"{sign} {shortened(whole, _PASSAGE_CHARS)}"
