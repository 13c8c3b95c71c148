"""The one transaction of a crawl: pages, outcomes, new visits and notes for the index, whole or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from crawls.changes import staging
from crawls.database import max_packet
from crawls.engine.leases import Leases
from crawls.engine.turns import Result, Turn
from crawls.models import Crawl, Lane, Site, Visit, vault
from crawls.models.reason_codes import reason_columns
from crawls.options import Options
from crawls.storage import ending, records
from crawls.storage.following import Follower, essence
from crawls.storage.frontier import Frontier
from crawls.storage.pages import PageWriter
from crawls.storage.walks import Walks
from crawls.web.net.cookies import Cookies
from crawls.web.outcomes import FAILURES, Outcome
from crawls.web.types import Reading
from crawls.web.why import Why

_MOST_KNOWN = 100_000
_TAKEN = (Outcome.STORED, Outcome.UNCHANGED, Outcome.READ, Outcome.NOINDEX)
_RECONSIDERED = (Outcome.TRAP, Outcome.EXCLUDED)


@dataclass(frozen=True)
class Stored:
    crawl: Crawl
    pages_changed: bool = False
    # The turns whose lanes have no open visit left, and are gone.
    ended: Sequence[Turn] = ()
    depths: dict[int, int] = field(default_factory=dict)
    # Pages of a walk that cannot be stored until earlier ids are decided.
    early: Sequence[Result] = ()


class Batches:
    """Stores one slice's batches."""

    def __init__(self, crawl: Crawl, options: Options, leases: Leases, cookies: Cookies) -> None:
        self._crawl_id = crawl.pk
        self._site_id = crawl.site_id
        self._start_urls = crawl.site.start_urls
        self._options = options
        self._leases = leases
        self._cookies = cookies
        self._max_packet = max_packet()
        # Most links lead to visits that exist. Remembering their depths saves asking the database.
        self._known: dict[int, int] = {}

    def store(self, results: Sequence[Result], turns: Sequence[Turn]) -> Stored:
        """Run this in a transaction, and call `committed` after it. Storing a batch twice is harmless."""
        Site.objects.only("pk").lock(self._site_id)
        crawl = Crawl.objects.select_for_update().get(pk=self._crawl_id)
        if not crawl.is_open:
            return Stored(crawl)
        self._leases.renew(turns)
        if self._cookies.changed:
            crawl.cookies = vault.seal(self._cookies.merged_into(saved_cookies(crawl)))
        if crawl.state == Crawl.State.QUEUED:
            crawl.state, crawl.started_at = Crawl.State.RUNNING, crawl.started_at or timezone.now()
        frontier = Frontier(crawl)
        walks = Walks(frontier, self._options)
        pages_changed, early = self._apply(frontier, walks, results) if results else (False, [])
        walks.go_on()
        depths = {key: visit.depth for key, visit in frontier.visits.items() if visit.outcome not in _RECONSIDERED}
        frontier.flush()
        ended = [turn for turn in turns if self._update_lane(frontier, turn)]
        if self._is_full(frontier):
            reason = Why.PAGE_LIMIT(limit=self._options.max_pages)
            frontier.end_all(list(crawl.lanes.values_list("pk", flat=True)), Outcome.PAGE_LIMIT, reason)
        self._leases.release(ended)
        ending.save(frontier, self._options)
        return Stored(crawl, pages_changed, ended, depths, early)

    def committed(self, stored: Stored) -> None:
        if len(self._known) > _MOST_KNOWN:
            self._known.clear()
        self._known.update(stored.depths)

    def _is_full(self, frontier: Frontier) -> bool:
        return self._options.max_pages is not None and frontier.stored >= self._options.max_pages

    def _apply(self, frontier: Frontier, walks: Walks, results: Sequence[Result]) -> tuple[bool, list[Result]]:
        # Read again: a shorter path may have lowered a depth since the visit was handed out.
        frontier.load(result.visit.key for result in results)
        in_order = sorted(results, key=lambda result: (result.visit.trail or {}).get("walk", []))
        current = [
            (visit, result) for result in in_order if _is_current(visit := frontier.visits[result.visit.key], result)
        ]
        early = []
        staging.supersede(self._site_id, [visit.key for visit, result in current if _tells_of_the_page(result)])
        with_pages = [(v, r.reading) for v, r in current if r.reading.content or r.reading.outcome == Outcome.UNCHANGED]
        pages = PageWriter(frontier, with_pages, self._max_packet)
        fetched: list[tuple[Visit, Reading]] = []
        for visit, result in current:
            reading = replace(result.reading, links=[]) if frontier.crawl.is_partial else result.reading
            if self._is_full(frontier):
                break
            if reading.outcome in _TAKEN and walks.is_early(visit):
                early.append(result)
                continue
            frontier.change(
                visit, attempts=visit.attempts + result.fetched, status=result.status, reason=reading.reason
            )
            visit.milliseconds = round(1000 * result.seconds)
            if result.retry_in is not None:
                frontier.change(visit, retry_at=timezone.now() + timedelta(seconds=result.retry_in))
                continue
            if reading.content:
                pages.put(visit, reading)
            elif reading.outcome == Outcome.UNCHANGED:
                pages.keep(visit)
            else:
                frontier.change(visit, outcome=reading.outcome)
            if reading.answers:
                frontier.change(visit, trail=(visit.trail or {}) | {"answers": reading.answers})
            fetched.append((visit, reading))
        changed = pages.save()
        Follower(frontier, self._options, self._start_urls, self._known).follow(fetched)
        lookups = {visit.key for visit, _ in fetched if "lookup" in (visit.trail or {})}
        records.fill(frontier, lookups | records.save(frontier, fetched))
        return changed, early

    def _update_lane(self, frontier: Frontier, turn: Turn) -> bool:
        """True if the lane has ended."""
        lane = turn.lane
        if turn.given_up:
            frontier.end_all([lane.pk], turn.given_up.outcome, turn.given_up.reason)
            if turn.given_up.outcome in (Outcome.HOST_DOWN, Outcome.SIGN_IN_FAILED):
                frontier.crawl.message = turn.given_up.reason
            return True
        if not turn.waiting and not turn.active and not Visit.objects.filter(lane=lane).exists():
            Lane.objects.filter(pk=lane.pk).delete()
            return True
        if (state := (turn.note, lane.failed_checks)) != turn.saved:
            Lane.objects.filter(pk=lane.pk).update(failed_checks=state[1], **reason_columns("note", state[0]))
            transaction.on_commit(partial(setattr, turn, "saved", state))
        return False


def _is_current(visit: Visit, result: Result) -> bool:
    """False if it has been stored already, or must be read again under another rule or with other values."""
    same = visit.attempts == result.visit.attempts and essence(visit.trail) == essence(result.visit.trail)
    return same and not visit.outcome


def _tells_of_the_page(result: Result) -> bool:
    """A failure says nothing new of a page, unless it says that there is none."""
    return result.reading.outcome not in FAILURES or result.status in staging.GONE_STATUSES


def saved_cookies(crawl: Crawl) -> list[dict[str, Any]]:
    """If the secret key has changed, the crawl carries on without them. The site can set them again."""
    try:
        return vault.unseal(crawl.cookies) or []
    except vault.WrongKey:
        return []
