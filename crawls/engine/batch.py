"""The one transaction of a crawl. It renews the leases and stores some results, whole or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from crawls.database import max_packet
from crawls.engine.leases import Leases
from crawls.engine.turns import Turn
from crawls.models import Crawl, Lane, Site, Visit, vault
from crawls.models.reason_codes import reason_columns
from crawls.options import Options
from crawls.storage import ending
from crawls.storage.frontier import Frontier
from crawls.storage.results import Result, ResultWriter
from crawls.web.net.cookies import Cookies
from crawls.web.outcomes import Outcome
from crawls.web.trail import GUESSES, Trail
from crawls.web.why import Why

_MOST_KNOWN = 100_000


@dataclass(frozen=True)
class Stored:
    crawl: Crawl
    pages_changed: bool = False
    # The turns whose lanes have no open visit left, and are gone.
    ended: Sequence[Turn] = ()
    # By their keys, the depths of the visits that the batch has seen.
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
            crawl.state = Crawl.State.RUNNING
            crawl.started_at = crawl.started_at or timezone.now()
        frontier = Frontier(crawl)
        writer = ResultWriter(frontier, self._options, self._start_urls, self._known, self._max_packet)
        written = writer.write(results)
        depths = {key: visit.depth for key, visit in frontier.visits.items() if _is_settled(visit)}
        frontier.flush()
        ended = [turn for turn in turns if self._update_lane(frontier, turn)]
        if writer.has_reached_page_limit:
            reason = Why.PAGE_LIMIT(limit=self._options.max_pages)
            frontier.end_all(list(crawl.lanes.values_list("pk", flat=True)), Outcome.PAGE_LIMIT, reason)
        self._leases.release(ended)
        ending.save(frontier, self._options)
        return Stored(crawl, written.pages_changed, ended, depths, written.early)

    def committed(self, stored: Stored) -> None:
        if len(self._known) > _MOST_KNOWN:
            self._known.clear()
        self._known.update(stored.depths)

    def _update_lane(self, frontier: Frontier, turn: Turn) -> bool:
        """True if the lane has ended."""
        lane = turn.lane
        if turn.given_up:
            frontier.end_all([lane.pk], turn.given_up.outcome, turn.given_up.reason)
            if turn.given_up.outcome in (Outcome.HOST_DOWN, Outcome.SIGN_IN_FAILED):
                frontier.crawl.message = turn.given_up.reason
            return True
        if turn.is_empty and not Visit.objects.filter(lane=lane).exists():
            Lane.objects.filter(pk=lane.pk).delete()
            return True
        note, failed_checks = turn.note, lane.failed_checks
        if (note, failed_checks) != turn.saved:
            Lane.objects.filter(pk=lane.pk).update(failed_checks=failed_checks, **reason_columns("note", note))
            transaction.on_commit(partial(setattr, turn, "saved", (note, failed_checks)))
        return False


def _is_settled(visit: Visit) -> bool:
    """False if another link to it may still change what becomes of it."""
    return visit.outcome not in (Outcome.TRAP, Outcome.EXCLUDED) and Trail.load(visit.trail).kind not in GUESSES


def saved_cookies(crawl: Crawl) -> list[dict[str, Any]]:
    """If the secret key has changed, the crawl carries on without them. The site can set them again."""
    try:
        return vault.unseal(crawl.cookies) or []
    except vault.WrongKey:
        return []
