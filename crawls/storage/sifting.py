"""Which links a --new-only crawl follows: those not seen before, those to listings, and a pager's while news lasts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from django.db.models.functions import Length

from crawls.database import chunks
from crawls.models import Crawl, Links, Site, Visit
from crawls.options import Options
from crawls.storage.frontier import Frontier
from crawls.web import urls
from crawls.web.links import Link
from crawls.web.outcomes import FAILURES, GONE_STATUSES, PAGES, Outcome
from crawls.web.scope import Scope
from crawls.web.trail import Kind, Trail
from crawls.web.types import Reading

# Their visits tell which links were seen and gave no page.
_CRAWLS_REMEMBERED = 30
_MOST_LEFTOVERS = 1000
_MOST_HOPS = 3
_MOST_MENU_LINKS = 300
_SHORT_LIST_CHARS = 300
_AS_OF_A_SECTION = re.compile(r"^\D*/$|index|default|list|categor|column", re.I)
_FURTHER_PAGES = (Kind.LIST_PAGE, Kind.GUESSED_LIST_PAGE)
_ONLY_LEAD_ON = (Outcome.SITEMAP, Outcome.FOLDER, Outcome.SCRIPT)
_TRIED_AGAIN = (FAILURES | {Outcome.CANCELLED}) - {Outcome.TOO_LARGE, Outcome.TOO_COMPLEX, Outcome.UNREADABLE}


def last_whole_crawl(site: Site) -> Crawl | None:
    whole = site.crawls.filter(is_partial=False, site_key=site.key, state=Crawl.State.FINISHED)
    return whole.order_by("pk").last()


def seed_leftovers(frontier: Frontier) -> None:
    """Queue what the look before this one failed to fetch. The page that led to it may no longer be reached."""
    crawl = frontier.crawl
    before = crawl.site.crawls.filter(pk__lt=crawl.pk).exclude(is_partial=True, is_new_only=False).order_by("pk").last()
    if before is None or not before.is_new_only:
        return
    failed = before.visits.filter(outcome__in=_TRIED_AGAIN).exclude(status__in=GONE_STATUSES)
    for visit in failed[:_MOST_LEFTOVERS]:
        trail = Trail.load(visit.trail)
        if visit.key not in frontier.visits and not (trail.walk or trail.lookup or urls.member_of(visit.url)):
            frontier.add(visit.key, visit.url, visit.depth, visit.referrer, visit.trail)


class Sieve:
    """For one transaction."""

    def __init__(self, crawl: Crawl, options: Options, start_urls: Sequence[str]) -> None:
        self._crawl = crawl
        self._options = options
        self._scope = Scope(options.scope, [*start_urls, *crawl.moved_to])
        earlier = crawl.site.crawls.filter(pk__lt=crawl.pk, site_key=crawl.site_key, checks_links_of=None).order_by(
            "-pk"
        )
        self._earlier_ids = list(earlier.values_list("pk", flat=True)[:_CRAWLS_REMEMBERED])
        whole = last_whole_crawl(crawl.site)
        self._whole_id = whole.pk if whole else 0
        self._earlier_ids.append(self._whole_id)
        # By the key of each URL that is stored, whether it is a listing.
        self._stored: dict[int, bool] = {}
        # The latest visit of each other URL.
        self._visited: dict[int, Visit] = {}

    def sift(self, ended: Sequence[tuple[Visit, Reading]]) -> list[tuple[Visit, Reading]]:
        """Call it before the readings' records are saved."""
        self._load({link.key for _visit, reading in ended for link in reading.links})
        return [(visit, replace(reading, links=self._followed(visit, reading))) for visit, reading in ended]

    def _load(self, keys: Iterable[int]) -> None:
        pages = self._crawl.site.pages.filter(first_seen__lt=self._crawl.created_at)
        visits = Visit.objects.filter(crawl__in=self._earlier_ids).only("crawl", "key", "outcome", "status", "target")
        for _hop in range(_MOST_HOPS):
            targets = set()
            for chunk in chunks(list(keys)):
                self._stored.update(pages.filter(key__in=chunk).values_list("key", "listing"))
                for visit in visits.filter(key__in=set(chunk) - self._stored.keys()).order_by("crawl"):
                    self._visited[visit.key] = visit
                    targets.add(visit.target or visit.key)
            keys = targets - self._stored.keys() - self._visited.keys()

    def _followed(self, visit: Visit, reading: Reading) -> list[Link]:
        goes_on = self._brings_news(visit, reading)
        sections = self._maybe_short_lists(reading.links) if visit.depth == 0 else set()
        return [link for link in reading.links if link.key in sections or self._is_followed(link, goes_on)]

    def _maybe_short_lists(self, links: list[Link]) -> set[int]:
        """A list with few rows or none is not known as a listing. Its address or its links give it away."""
        keys = [link.key for link in links if not link.kind and not link.via and link.key in self._stored]
        pages = self._crawl.site.pages.filter(key__in=keys[:_MOST_MENU_LINKS], media_type="text/html", listing=False)
        short = pages.alias(chars=Length("article")).filter(chars__lt=_SHORT_LIST_CHARS)
        by_url = {
            url: key for url, key, attachments in short.values_list("url", "key", "attachments") if not attachments
        }
        led_to = Visit.objects.filter(crawl=self._whole_id, outcome__in=PAGES, depth=2, referrer__in=by_url)
        leading = set(led_to.values_list("referrer", flat=True))
        return {key for url, key in by_url.items() if url in leading or _AS_OF_A_SECTION.search(urls.target_of(url))}

    def _is_followed(self, link: Link, goes_on: bool) -> bool:
        if link.kind == Kind.PICTURE:
            return True
        is_wanted = not self._is_seen(link.key) or self._has_failed(link.key)
        if _is_further_page(link):
            return goes_on and (is_wanted or not self._is_dead(link.key))
        return is_wanted or (self._leads_to_listing(link) and (goes_on or link.kind != Kind.PAGER))

    def _is_seen(self, key: int) -> bool:
        return key in self._stored or key in self._visited

    def _has_failed(self, key: int) -> bool:
        return key in self._visited and self._visited[key].outcome in _TRIED_AGAIN and not self._is_dead(key)

    def _is_dead(self, key: int) -> bool:
        """Only by a whole crawl's word: a look may have met a notice's link a moment before its page was there."""
        visit = self._visited.get(key)
        return (
            visit is not None
            and visit.crawl_id <= self._whole_id
            and visit.outcome == Outcome.HTTP_ERROR
            and visit.status in GONE_STATUSES
        )

    def _leads_to_listing(self, link: Link) -> bool:
        if link.via:
            rule = self._options.rules[link.via.rule]
            if rule.get("each") or not (rule.get("record") or rule.get("store", True)):
                return True
        key = link.key
        for _hop in range(_MOST_HOPS):
            visit = self._visited.get(key)
            if visit is None:
                break
            if visit.outcome in _ONLY_LEAD_ON:
                return True
            key = visit.target or key
        return self._stored.get(key, False)

    def _brings_news(self, visit: Visit, reading: Reading) -> bool:
        article = reading.content.article if reading.content else None
        # An article can have several pages too.
        if visit.outcome == Outcome.STORED and article and not article.listing:
            return True
        unseen = {
            link.key
            for link in reading.links
            if link.kind in ("", Kind.GUESS)
            and not (link.outcome or _is_further_page(link) or self._is_seen(link.key))
            and link.url in self._scope
        }
        # A sidebar shows the same new links on every page of a list.
        return bool(unseen and unseen - self._links_of_page_before(visit)) or self._has_new_rows(reading)

    def _links_of_page_before(self, visit: Visit) -> set[int]:
        trail = Trail.load(visit.trail)
        is_paged_by_rule = trail.rule is not None and self._options.rules[trail.rule].get("pagination")
        if not is_paged_by_rule and trail.kind not in (*_FURTHER_PAGES, Kind.PAGER):
            return set()
        key = urls.request_key(visit.referrer, self._options.ignored_params)
        row = Links.objects.filter(visit__crawl=self._crawl, visit__key=key).first()
        return set(Links.unpack(row.deeper)) if row else set()

    def _has_new_rows(self, reading: Reading) -> bool:
        records = self._crawl.site.records.filter(first_seen__lt=self._crawl.created_at)
        for keys in chunks(list({found.key for found in reading.records or ()})):
            if set(keys) - set(records.filter(key__in=keys).values_list("key", flat=True)):
                return True
        return False


def _is_further_page(link: Link) -> bool:
    return link.kind in _FURTHER_PAGES or bool(link.via and link.via.is_next_page)
