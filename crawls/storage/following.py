"""Turning links into visits: scope, traps, rules and redirects."""

from collections.abc import Sequence

from crawls.models import Visit
from crawls.options import Options
from crawls.storage.depths import Depths
from crawls.storage.frontier import Frontier
from crawls.web import ids, urls
from crawls.web.links import Link
from crawls.web.net import robots
from crawls.web.outcomes import PAGES, Outcome
from crawls.web.scope import Scope
from crawls.web.trail import EMPTY, GUESSES, Kind, Trail
from crawls.web.traps import TrapCheck
from crawls.web.types import Reading
from crawls.web.why import Why
from crawls.wording.labels import QUEUED

# A page may redirect to one that sets a cookie and sends the visitor back, so a loop gets a second round.
_LOOP_ROUNDS = 2
_HAS_BEEN_READ = PAGES | {Outcome.READ, Outcome.REDIRECTED, Outcome.NOINDEX, Outcome.DUPLICATE}


def seed(frontier: Frontier, options: Options, start_urls: Sequence[str]) -> None:
    """Queue start URLs, whatever the scope and the patterns say of them."""
    wanted = {}
    if options.sitemaps:
        for url in sorted({robots.url_for(url) for url in start_urls if not urls.is_in_folder(url)}):
            wanted[urls.request_key(url)] = url, Trail(sitemap=True)
    for url in start_urls:
        if not ids.is_template(url):
            wanted[urls.request_key(url, options.ignored_params)] = url, EMPTY
    frontier.load(wanted)
    for key, (url, trail) in wanted.items():
        if key not in frontier.visits:
            frontier.add(key, url, 0, trail=trail.dump())


class Follower:
    """For one transaction."""

    def __init__(self, frontier: Frontier, options: Options, start_urls: Sequence[str], known: dict[int, int]) -> None:
        """`known` has, for some keys that have a visit, a depth that it had. Depths only ever fall."""
        self._frontier = frontier
        self._options = options
        self._start_urls = start_urls
        self._scope = Scope(options.scope, [*start_urls, *frontier.crawl.moved_to])
        self._known = known
        self._depths = Depths(frontier, options.depth, known)
        # Thousands of links can have these two reasons.
        self._out_of_scope = Why.OUT_OF_SCOPE(scope=options.scope)
        self._too_deep = Why.TOO_DEEP(depth=options.depth)

    def follow(self, fetched: Sequence[tuple[Visit, Reading]]) -> None:
        """Follow the links of visits that have just ended."""
        # If a visit's depth falls in this batch, `Depths` reaches the links that are left out here.
        news = {visit.key: self._links_with_news(visit, reading) for visit, reading in fetched}
        level = {visit.key: self._level_links(reading) for visit, reading in fetched}
        self._frontier.load(link.key for links in (*news.values(), *level.values()) for link in links)
        for visit, reading in sorted(fetched, key=lambda pair: pair[0].depth):
            if reading.redirect and Trail.load(visit.trail).lookup:
                self._redirect_lookup(visit, reading.redirect)
                continue
            if reading.redirect:
                self._redirect(visit, reading.redirect, is_all=reading.outcome == Outcome.REDIRECTED)
            for link in reading.sitemaps:
                self._hop(visit, link, to_sitemap=True)
            trap_check = self._trap_check(visit, reading)
            for link in news[visit.key]:
                self._follow_link(visit, link, trap_check)
            deeper = [link for link in reading.links if not self._costs_no_depth(link)]
            self._depths.note_links(visit, deeper, level[visit.key])
        self._depths.save()

    def _links_with_news(self, visit: Visit, reading: Reading) -> list[Link]:
        """Those that may lead somewhere new, or by a shorter path, or that bring a rule with them."""
        known = self._known
        depth = visit.depth + 1
        return [
            link for link in reading.links if link.via or link.kind or link.key not in known or known[link.key] > depth
        ]

    def _level_links(self, reading: Reading) -> list[Link]:
        redirects = [reading.redirect] if reading.redirect else []
        return [*redirects, *reading.sitemaps, *filter(self._costs_no_depth, reading.links)]

    def _costs_no_depth(self, link: Link) -> bool:
        if (link.via and link.via.is_next_page) or link.kind == Kind.PICTURE:
            return True
        # Depth 0 is the start page alone.
        if not link.kind or self._options.depth == 0:
            return False
        return self._options.whole_lists if link.kind == Kind.LIST_PAGE else link.kind not in (Kind.GUESS, Kind.PAGER)

    def _trap_check(self, visit: Visit, reading: Reading) -> TrapCheck | None:
        if self._options.follow_traps or not reading.content:
            return None
        return TrapCheck(visit.url, Trail.load(visit.trail), reading.content.skeleton, reading.content.digest)

    def _follow_link(self, parent: Visit, link: Link, trap_check: TrapCheck | None) -> None:
        depth = parent.depth if self._costs_no_depth(link) else parent.depth + 1
        is_needless_script = link.kind == Kind.SCRIPT and self._options.depth == 0
        if is_needless_script or (link.kind in GUESSES and (link.outcome or link.url not in self._scope)):
            return
        visit = self._frontier.visits.get(link.key)
        trail = EMPTY
        if (
            trap_check
            and not link.outcome
            and link.kind != Kind.PICTURE
            and (visit is None or visit.outcome == Outcome.TRAP)
        ):
            trail, cut = trap_check.follow(link.url)
            if cut:
                link = link._replace(outcome=Outcome.TRAP, reason=cut)
        if link.label or link.kind:
            trail = trail._replace(label=link.label, kind=link.kind, base=link.base)
        if link.via:
            trail = trail._replace(rule=link.via.rule, carried=link.via.carried, priority=link.via.priority)
        self._offer(parent, link, depth, trail)

    def _offer(self, parent: Visit, link: Link, depth: int, trail: Trail) -> None:
        """Make the link's visit, or improve the one that it has."""
        frontier = self._frontier
        visit = frontier.visits.get(link.key)
        if visit is None:
            outcome, reason = self._verdict(link, depth, trail)
            frontier.add(link.key, link.url, depth, parent.url, trail.dump(), outcome, reason)
            return
        self._depths.lower(visit, depth, parent)
        if visit.trail and trail.kind not in GUESSES:
            self._confirm_guess(visit, parent, trail)
        if visit.outcome in (Outcome.TRAP, Outcome.EXCLUDED) and not link.outcome and not visit.attempts:
            # It was left out for the way that led to it, and this is another way.
            outcome, reason = self._verdict(link, visit.depth, trail)
            frontier.change(visit, outcome=outcome, reason=reason, trail=trail.dump())
        elif trail.rule is not None:
            self._merge_rules(visit, trail)

    def _confirm_guess(self, visit: Visit, parent: Visit, offered: Trail) -> None:
        """A real link leads to an address that was only guessed. If nothing is there, that link is broken."""
        had = Trail.load(visit.trail)
        if had.kind not in (Kind.GUESS, Kind.GUESSED_LIST_PAGE):
            return
        trail = had._replace(kind=offered.kind, label=offered.label)
        self._frontier.change(visit, trail=trail.dump(), referrer=parent.url)
        if visit.outcome == Outcome.WRONG_GUESS:
            self._frontier.change(visit, outcome=Outcome.HTTP_ERROR)

    def _merge_rules(self, visit: Visit, offered: Trail) -> None:
        """Of all the links to a page, the first rule and the nearest values count, whichever link came first."""
        had = Trail.load(visit.trail)
        if had.rule is None or offered.rule is None:
            return
        rule = min(had.rule, offered.rule)
        priority = had.priority if rule == had.rule else offered.priority
        fields = self._options.rules[rule].get("fields", ())
        given_by_the_page = {field["name"] for field in fields if field.get("carry")}
        carried = dict(had.carried)
        for name, value in offered.carried.items():
            is_nearer = name not in carried or value.distance < carried[name].distance
            if is_nearer and name not in given_by_the_page:
                carried[name] = value
        merged = had._replace(rule=rule, priority=priority, carried=carried)
        if merged == had:
            return
        self._frontier.change(visit, trail=merged.dump())
        if merged.reading_inputs != had.reading_inputs and visit.outcome in _HAS_BEEN_READ:
            self._frontier.queue_again(visit, attempts=0)

    def _verdict(self, link: Link, depth: int, trail: Trail) -> tuple[str, str]:
        """The outcome and the reason that the link's visit starts with."""
        if trail.sitemap:
            # Sitemaps often live on another host, and end in .gz.
            return (link.outcome, link.reason) if link.outcome == Outcome.TOO_LARGE else (QUEUED, "")
        if trail.kind in (Kind.PICTURE, Kind.CHECK):
            # So do pictures, and the links that are only checked.
            return link.outcome, link.reason
        if link.outcome and link.outcome != Outcome.NOT_A_PAGE:
            return link.outcome, link.reason
        if link.url not in self._scope:
            return Outcome.OUT_OF_SCOPE, self._out_of_scope
        if link.outcome:
            return link.outcome, link.reason
        if self._depths.is_too_deep(depth):
            return Outcome.TOO_DEEP, self._too_deep
        return QUEUED, ""

    def _hop(self, parent: Visit, link: Link, to_sitemap: bool = False) -> bool:
        """Follow a link that costs no depth. False if there have been too many in a row."""
        trail = Trail.load(parent.trail)
        trail = trail._replace(hops=trail.hops + 1, sitemap=trail.sitemap or to_sitemap)
        # The step from robots.txt to its sitemap is taken even where no redirect is allowed.
        most_hops = self._options.max_redirects + 1 if to_sitemap else self._options.max_redirects
        if trail.hops > most_hops:
            return False
        self._offer(parent, link, parent.depth, trail)
        return True

    def _redirect_lookup(self, visit: Visit, link: Link) -> None:
        """Records wait for this very visit, so it moves to where it was redirected."""
        trail = Trail.load(visit.trail)
        trail = trail._replace(hops=trail.hops + 1)
        if trail.lookup and visit.status not in (307, 308):
            trail = trail._replace(lookup=trail.lookup._replace(method="GET", body=""))
        if trail.hops > self._options.max_redirects:
            self._frontier.change(visit, outcome=Outcome.BAD_REDIRECT, reason=Why.TOO_MANY_REDIRECTS())
        else:
            self._frontier.queue_again(visit, url=link.url, trail=trail.dump())

    def _redirect(self, visit: Visit, link: Link, is_all: bool) -> None:
        """`is_all` is false for a page that has content of its own beside its refresh."""
        trail = Trail.load(visit.trail)
        is_start_url = visit.depth == 0 and not (trail.sitemap or trail.kind)
        if is_start_url and link.outcome == Outcome.EXCLUDED:
            link = Link(link.key, link.url)
        if is_start_url and link.url not in self._scope:
            self._widen_scope(link.url)
        if not is_all:
            self._hop(visit, link)
            return
        self._frontier.change(visit, target=link.key)
        if self._leads_back(link.key, visit):
            self._go_round_again(visit, link)
        elif not self._hop(visit, link):
            reason = Why.OVER_REDIRECT_LIMIT(limit=self._options.max_redirects)
            self._frontier.change(visit, outcome=Outcome.BAD_REDIRECT, reason=reason)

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

    def _go_round_again(self, visit: Visit, link: Link) -> None:
        target = self._frontier.visits[link.key]
        most_attempts = _LOOP_ROUNDS + 1 if target is visit else _LOOP_ROUNDS
        if target.attempts < most_attempts:
            self._frontier.queue_again(target, url=link.url)
            self._hop(visit, link)
        else:
            self._frontier.change(visit, outcome=Outcome.BAD_REDIRECT, reason=Why.REDIRECT_LOOP(url=link.url))

    def _widen_scope(self, url: str) -> None:
        """A start URL has moved, so the crawl goes on where it went."""
        frontier = self._frontier
        frontier.crawl.moved_to.append(url)
        self._scope = Scope(self._options.scope, [*self._start_urls, *frontier.crawl.moved_to])
        name, _port = urls.host_and_port(url)
        frontier.adopt(
            frontier.crawl.visits.filter(outcome=Outcome.OUT_OF_SCOPE, url__contains=name.removeprefix("www."))
        )
        for visit in list(frontier.visits.values()):
            if visit.outcome == Outcome.OUT_OF_SCOPE and visit.url in self._scope:
                outcome, reason = self._verdict(Link(visit.key, visit.url), visit.depth, EMPTY)
                frontier.change(visit, outcome=outcome, reason=reason)
        if self._options.sitemaps:
            robots_url = robots.url_for(url)
            key = urls.request_key(robots_url)
            frontier.load([key])
            if key not in frontier.visits:
                frontier.add(key, robots_url, 0, trail=Trail(sitemap=True).dump())
