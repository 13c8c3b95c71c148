"""Turning links into visits: scope, traps, redirects, and keeping every depth the least there is."""

import struct
from collections.abc import Sequence
from typing import Any

from crawls.database import chunks, upsert_options
from crawls.models import Links, Page, Visit
from crawls.options import Options
from crawls.storage.frontier import Frontier
from crawls.web import ids, traps, urls
from crawls.web.links import Link
from crawls.web.net import robots
from crawls.web.outcomes import PAGES, Outcome
from crawls.web.scope import Scope
from crawls.web.types import Lookup, Reading
from crawls.web.why import Why
from crawls.wording.labels import QUEUED

# A page may redirect to one that sets a cookie and sends the visitor back, so a loop gets a second round.
_LOOP_ROUNDS = 2
_READ = PAGES | {Outcome.READ, Outcome.REDIRECTED, Outcome.NOINDEX, Outcome.DUPLICATE}


def seed(frontier: Frontier, options: Options, start_urls: Sequence[str]) -> None:
    """Queue start URLs, whatever the scope and the patterns say of them."""
    starts = {
        urls.request_key(url, options.ignored_params): (url, None) for url in start_urls if not ids.is_template(url)
    }
    rules = {robots.url_for(url) for url in start_urls} if options.sitemaps else set()
    wanted = {urls.request_key(url): (url, {"sitemap": True}) for url in sorted(rules)} | starts
    frontier.load(wanted)
    for key, (url, trail) in wanted.items():
        if key not in frontier.visits:
            frontier.add(key, url, 0, trail=trail)


class Follower:
    def __init__(self, frontier: Frontier, options: Options, start_urls: Sequence[str], known: dict[int, int]) -> None:
        """`known` has, for some keys that have a visit, a depth that it had. Depths only ever fall."""
        self._frontier = frontier
        self._options = options
        self._start_urls = start_urls
        self._scope = Scope(options.scope, [*start_urls, *frontier.crawl.moved_to])
        self._known = known
        # Thousands of links can have these two reasons.
        self._out_of_scope = Why.OUT_OF_SCOPE(scope=options.scope)
        self._too_deep = Why.TOO_DEEP(depth=options.depth)
        self._links: dict[int, Links] = {}
        self._lowered: list[Visit] = []

    def follow(self, fetched: Sequence[tuple[Visit, Reading]]) -> None:
        """Follow the links of visits that have just ended."""
        frontier = self._frontier
        # If a visit's depth falls in this batch, `_spread` reaches the links that are left out here.
        news = {visit.key: self._news(visit, reading) for visit, reading in fetched}
        frontier.load(link.key for visit, reading in fetched for link in (*news[visit.key], *_level_links(reading)))
        for visit, reading in sorted(fetched, key=lambda pair: pair[0].depth):
            if reading.redirect and "lookup" in (visit.trail or {}):
                self._ask_again(visit, reading.redirect)
                continue
            if reading.redirect:
                self._redirect(visit, reading.redirect, reading.outcome == Outcome.REDIRECTED)
            for link in reading.sitemaps:
                self._hop(visit, link, sitemap=True)
            content = reading.content
            step = traps.Step(visit.url, visit.trail or {}, content.skeleton, content.digest) if content else None
            for link in news[visit.key]:
                self._step(visit, link, None if self._options.follow_traps else step)
            if reading.links or _level_links(reading):
                self._links[visit.key] = Links(
                    visit_id=visit.pk,
                    deeper=_pack([link for link in reading.links if not _is_next_page(link)]),
                    level=_pack(_level_links(reading)),
                )
        self._spread()
        largest = max((len(row.deeper) + len(row.level) for row in self._links.values()), default=0)
        Links.objects.bulk_create(
            self._links.values(),
            batch_size=400_000 // (largest + 100) or 1,
            **upsert_options(["visit"], ["deeper", "level"]),
        )

    def _news(self, visit: Visit, reading: Reading) -> list[Link]:
        known, depth = self._known, visit.depth + 1
        return [link for link in reading.links if link.via or known.get(link.key, depth + 1) > depth]

    def _step(self, parent: Visit, link: Link, step: traps.Step | None) -> None:
        visit = self._frontier.visits.get(link.key)
        trail: dict[str, Any] = {}
        if step and not link.outcome and (visit is None or visit.outcome == Outcome.TRAP):
            trail, cut = step.to(link.url)
            if cut:
                link = link._replace(outcome=Outcome.TRAP, reason=cut)
        if link.label:
            trail["label"] = link.label
        if link.via:
            trail |= {"rule": link.via.rule, "carried": link.via.carried, "priority": link.via.priority}
        self._offer(parent, link, parent.depth + (not _is_next_page(link)), trail)

    def _offer(self, parent: Visit, link: Link, depth: int, trail: dict[str, Any]) -> None:
        frontier = self._frontier
        visit = frontier.visits.get(link.key)
        if visit is None:
            frontier.add(link.key, link.url, depth, parent.url, trail, *self._verdict(link, depth, trail))
            return
        self._lower(visit, depth, parent)
        if visit.outcome in (Outcome.TRAP, Outcome.EXCLUDED) and not link.outcome and not visit.attempts:
            # It was left out for the way that led to it, and this is another way.
            outcome, reason = self._verdict(link, visit.depth, trail)
            frontier.change(visit, outcome=outcome, reason=reason, trail=trail or None)
        elif "rule" in trail and "rule" in (visit.trail or {}):
            self._improve(visit, trail)

    def _improve(self, visit: Visit, offered: dict[str, Any]) -> None:
        """Of all the links to a page, the first rule and the nearest values count, whichever link came first."""
        had = visit.trail or {}
        rule = min(had, offered, key=lambda trail: trail["rule"])
        own = {field["name"] for field in self._options.rules[rule["rule"]].get("fields", ()) if field.get("carry")}
        carried = dict(had["carried"])
        for name, (value, steps) in offered["carried"].items():
            if name not in own and (name not in carried or steps < carried[name][1]):
                carried[name] = [value, steps]
        trail = had | {"rule": rule["rule"], "priority": rule["priority"], "carried": carried}
        if trail != had:
            self._frontier.change(visit, trail=trail)
            if essence(trail) != essence(had) and visit.outcome in _READ:
                self._frontier.change(visit, outcome=QUEUED, reason="", attempts=0, target=None)

    def _ask_again(self, visit: Visit, link: Link) -> None:
        """Records wait for this very visit, so it moves to where it was redirected."""
        trail = dict(visit.trail or {})
        trail["hops"] = trail.get("hops", 0) + 1
        if visit.status not in (307, 308):
            trail["lookup"] = list(Lookup(*trail["lookup"])._replace(method="GET", body=""))
        if trail["hops"] > self._options.max_redirects:
            self._frontier.change(visit, outcome=Outcome.BAD_REDIRECT, reason=Why.TOO_MANY_REDIRECTS())
        else:
            self._frontier.change(visit, url=link.url, trail=trail, outcome=QUEUED, reason="")

    def _verdict(self, link: Link, depth: int, trail: dict[str, Any]) -> tuple[str, str]:
        if trail.get("sitemap"):
            # Sitemaps often live on another host, and end in .gz.
            return (link.outcome, link.reason) if link.outcome == Outcome.TOO_LARGE else (QUEUED, "")
        if link.outcome and link.outcome != Outcome.NOT_A_PAGE:
            return link.outcome, link.reason
        if link.url not in self._scope:
            return Outcome.OUT_OF_SCOPE, self._out_of_scope
        if link.outcome:
            return link.outcome, link.reason
        if self._is_too_deep(depth):
            return Outcome.TOO_DEEP, self._too_deep
        return QUEUED, ""

    def _is_too_deep(self, depth: int) -> bool:
        return self._options.depth is not None and depth > self._options.depth

    def _hop(self, parent: Visit, link: Link, sitemap: bool) -> bool:
        """Follow a link that costs no depth, unless there have been too many in a row."""
        trail = {**(parent.trail or {}), **({"sitemap": True} if sitemap else {})}
        trail["hops"] = trail.get("hops", 0) + 1
        if trail["hops"] > self._options.max_redirects + sitemap:
            return False
        self._offer(parent, link, parent.depth, trail)
        return True

    def _redirect(self, visit: Visit, link: Link, is_all: bool) -> None:
        """`is_all` is false for a page that has content of its own beside its refresh."""
        frontier = self._frontier
        if visit.depth == 0 and not (visit.trail or {}).get("sitemap"):
            if link.outcome == Outcome.EXCLUDED:
                link = Link(link.key, link.url)
            if link.url not in self._scope:
                self._widen(link.url)
        if is_all:
            frontier.change(visit, target=link.key)
        if is_all and self._leads_back(link.key, visit):
            target = frontier.visits[link.key]
            if target.attempts < _LOOP_ROUNDS + (target is visit):
                frontier.change(target, outcome=QUEUED, reason="", url=link.url, target=None)
                self._hop(visit, link, sitemap=False)
            else:
                frontier.change(visit, outcome=Outcome.BAD_REDIRECT, reason=Why.REDIRECT_LOOP(url=link.url))
        elif not self._hop(visit, link, sitemap=False) and is_all:
            reason = Why.OVER_REDIRECT_LIMIT(limit=self._options.max_redirects)
            frontier.change(visit, outcome=Outcome.BAD_REDIRECT, reason=reason)

    def _leads_back(self, key: int | None, origin: Visit) -> bool:
        for _ in range(self._options.max_redirects + 1):
            if key is None:
                break
            self._frontier.load([key])
            visit = self._frontier.visits.get(key)
            if visit is origin:
                return True
            key = visit.target if visit and visit.outcome == Outcome.REDIRECTED else None
        return False

    def _widen(self, url: str) -> None:
        """A start URL has moved, so the crawl goes on where it went."""
        frontier = self._frontier
        frontier.crawl.moved_to.append(url)
        self._scope = Scope(self._options.scope, [*self._start_urls, *frontier.crawl.moved_to])
        outside = frontier.crawl.visits.filter(outcome=Outcome.OUT_OF_SCOPE)
        frontier.adopt(outside.filter(url__contains=urls.host_and_port(url)[0].removeprefix("www.")))
        for visit in list(frontier.visits.values()):
            if visit.outcome == Outcome.OUT_OF_SCOPE and visit.url in self._scope:
                outcome, reason = self._verdict(Link(visit.key, visit.url), visit.depth, {})
                frontier.change(visit, outcome=outcome, reason=reason)
        if self._options.sitemaps:
            rules = robots.url_for(url)
            frontier.load([key := urls.request_key(rules)])
            if key not in frontier.visits:
                frontier.add(key, rules, 0, trail={"sitemap": True})

    def _lower(self, visit: Visit, depth: int, parent: Visit) -> None:
        if depth >= visit.depth:
            return
        self._frontier.change(visit, depth=depth, referrer=parent.url)
        if visit.outcome == Outcome.TOO_DEEP and not self._is_too_deep(depth):
            self._frontier.change(visit, outcome=QUEUED, reason="")
        elif visit.attempts or visit.outcome == Outcome.SITEMAP:
            self._lowered.append(visit)

    def _spread(self) -> None:
        """Pass lowered depths on through the stored links, one generation at a time."""
        frontier = self._frontier
        while self._lowered:
            parents, self._lowered = list({visit.key: visit for visit in self._lowered}.values()), []
            for chunk in chunks(parents, 100):
                stored = Links.objects.in_bulk([parent.pk for parent in chunk])
                steps = []
                for parent in chunk:
                    if row := self._links.get(parent.key) or stored.get(parent.pk):
                        for packed, depth in ((row.level, parent.depth), (row.deeper, parent.depth + 1)):
                            steps += [
                                (key, depth, parent)
                                for key in _unpack(packed)
                                if self._known.get(key, depth + 1) > depth
                            ]
                frontier.load(key for key, _, _ in steps)
                for key, depth, parent in steps:
                    if key in frontier.visits:
                        self._lower(frontier.visits[key], depth, parent)
                for depth in {parent.depth for parent in chunk}:
                    keys = [parent.key for parent in chunk if parent.depth == depth and parent.outcome in PAGES]
                    Page.objects.filter(site=frontier.crawl.site_id, key__in=keys).update(depth=depth)


def _level_links(reading: Reading) -> list[Link]:
    return [*filter(None, [reading.redirect]), *reading.sitemaps, *filter(_is_next_page, reading.links)]


def _is_next_page(link: Link) -> bool:
    return bool(link.via and link.via.is_next_page)


def essence(trail: dict[str, Any] | None) -> object:
    """What of a trail decides how its page is read."""
    trail = trail or {}
    return trail.get("rule"), trail.get("walk"), {name: each[0] for name, each in trail.get("carried", {}).items()}


def _pack(links: Sequence[Link]) -> bytes:
    return struct.pack(f"<{len(links)}q", *(link.key for link in links))


def _unpack(packed: bytes | memoryview) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 8}q", packed)
