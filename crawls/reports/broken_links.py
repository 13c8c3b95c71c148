"""A whole crawl's broken links, each with the pages that someone has to edit, and the links that went unchecked."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from django.utils.translation import gettext as _

from crawls.database import by_key
from crawls.models import Crawl, Links, Visit
from crawls.options import Options
from crawls.reports.tables import Row
from crawls.storage import link_checks
from crawls.web import links, urls
from crawls.web.outcomes import FAILURES, NoPage, Outcome
from crawls.web.read import link_texts
from crawls.web.reasons import joined
from crawls.web.sandbox.pool import Limits
from crawls.web.why import Why
from crawls.wording import labels

# With these, the link may well work in a browser.
_REFUSALS = (401, 403, 429, 999)
_NOT_TRIED = (
    Outcome.ROBOTS,
    Outcome.ROBOTS_UNAVAILABLE,
    Outcome.HOST_DOWN,
    Outcome.PROXY,
    Outcome.PRIVATE_ADDRESS,
    Outcome.CANCELLED,
    labels.QUEUED,
)
# Something is there, though the crawl could not read it.
_THERE = (Outcome.TOO_LARGE, Outcome.TOO_COMPLEX, Outcome.UNREADABLE, Outcome.NOT_RENDERED)
_COLUMNS = ("key", "url", "referrer", "outcome", "status", "reason", "reason_code", "target")


class Broken(NamedTuple):
    """The visit of a link as it is written."""

    visit: Visit
    problem: str


class BrokenLinks:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self.check = link_checks.of(crawl)

    @cached_property
    def _pairs(self) -> list[tuple[str, Broken]]:
        """Each with the address of a page that holds it, in the order of those."""
        broken = self._broken_in(self._crawl) | self._broken_by_check()
        holders = defaultdict(list)
        rows = Links.objects.filter(visit__crawl=self._crawl).exclude(visit__outcome=Outcome.REDIRECTED)
        for row in by_key(rows, "visit__url", "deeper", "level", step=1000) if broken else ():
            for key in broken.keys() & (Links.unpack(row["deeper"]) + Links.unpack(row["level"])):
                holders[key].append(row["visit__url"])
        # Only a redirect leads to these, and its own link is listed.
        redirected_to = {each.visit.target for each in broken.values() if each.visit.outcome == Outcome.REDIRECTED}
        pairs = [
            (holder, each)
            for key, each in broken.items()
            for holder in holders[key] or ([] if key in redirected_to else [each.visit.referrer])
            if holder not in ("", each.visit.url)
        ]
        return sorted(pairs, key=lambda pair: (pair[0], pair[1].visit.url))

    def _broken_in(self, crawl: Crawl) -> dict[int, Broken]:
        """By key: the visits that failed, and those whose redirects end at one."""
        failed = (visit for visit in _visits(crawl, outcome__in=FAILURES) if visit.outcome not in _THERE)
        broken = {
            visit.key: Broken(visit, visit.reason or str(labels.OUTCOMES[visit.outcome]))
            for visit in failed
            if not (crawl.checks_links_of and _is_unknown(visit))
        }
        return broken | _redirected_to(broken, crawl)

    def _broken_by_check(self) -> dict[int, Broken]:
        problems = {key: each.problem for key, each in self._broken_in(self.check).items()} if self.check else {}
        unfollowed = _visits(self._crawl, outcome__in=link_checks.NOT_FOLLOWED) if problems else ()
        checked = ((visit, problems.get(links.to_check(visit.url).key)) for visit in unfollowed)
        broken = {visit.key: Broken(visit, problem) for visit, problem in checked if problem}
        return broken | _redirected_to(broken, self._crawl)

    def count(self) -> int:
        return len(self._pairs)

    def rows(self) -> Iterator[Row]:
        for holder, pairs in groupby(self._pairs, key=lambda pair: pair[0]):
            texts = self._texts_on(holder)
            for _holder, (visit, problem) in pairs:
                yield {
                    "url": visit.url,
                    "problem": problem,
                    "linked_from": holder,
                    "link_text": texts.get(visit.url, ""),
                }

    def _texts_on(self, url: str) -> dict[str, str]:
        key = url and urls.request_key(url, Options.load(self._crawl.saved_options).ignored_params)
        html = self._crawl.site.pages.filter(key=key or 0).values_list("html", flat=True).first()
        with suppress(NoPage):
            return Limits().run(link_texts.of_every_link, url, html) if html else {}
        return {}

    def unchecked(self) -> list[tuple[str, int]]:
        """Kinds of links of which it is not known whether they work, each with how many there are."""
        counts = Counter(link_checks.not_followed(self._crawl).values_list("outcome", flat=True))
        excluded = sum(self._crawl.counts.get(each, 0) for each in (Outcome.EXCLUDED, Outcome.TRAP, Outcome.ROBOTS))
        kinds = {_("Excluded, cut as traps, or forbidden by robots.txt"): excluded}
        kinds[_("Beyond the page limit")] = self._crawl.counts.get(Outcome.PAGE_LIMIT, 0)
        if self.check:
            unknown = sum(map(_is_unknown, _visits(self.check, outcome__in=[*_NOT_TRIED, Outcome.HTTP_ERROR])))
            kinds[_("Not tried, or refused to crawlers")] = unknown + max(0, counts.total() - link_checks.MOST_LINKS)
        else:
            kinds[_("Links to other hosts, or outside the scope")] = counts[Outcome.OUT_OF_SCOPE]
            kinds[_("Downloads that are no documents")] = counts[Outcome.NOT_A_PAGE]
            kinds[_("Links from the last depth")] = counts[Outcome.TOO_DEEP]
        return [(kind, count) for kind, count in kinds.items() if count]


def _visits(crawl: Crawl, **chosen: object) -> Iterator[Visit]:
    return (Visit(**row) for row in by_key(crawl.visits.filter(**chosen), *_COLUMNS, step=1000))


def _is_unknown(visit: Visit) -> bool:
    return visit.outcome in _NOT_TRIED or visit.status in _REFUSALS


def _redirected_to(broken: dict[int, Broken], crawl: Crawl) -> dict[int, Broken]:
    sources = defaultdict(list)
    for visit in _visits(crawl, outcome=Outcome.REDIRECTED) if broken else ():
        sources[visit.target].append(visit)
    found = {}
    for key, (end, problem) in broken.items():
        waiting = [key]
        while waiting:
            for visit in sources.pop(waiting.pop(), ()):
                found[visit.key] = Broken(visit, joined(Why.LEADS_TO(url=end.url), problem))
                waiting.append(visit.key)
    return found
