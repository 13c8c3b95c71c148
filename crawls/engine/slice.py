"""The crawl loop: one worker's turn at one crawl, until it ends or other work needs the room."""

import logging
import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models import Min, Q
from django.utils import timezone

from crawls.articles import refreshing
from crawls.changes import applying
from crawls.database import GAP_SECONDS, after, atomically, outage, patiently
from crawls.engine import wake
from crawls.engine.batch import Batches, Stored, saved_cookies
from crawls.engine.dispatcher import BATCH_ROWS, Dispatcher
from crawls.engine.leases import FREE, LeaseLost, Leases, free_the_dead, ready_lanes
from crawls.engine.turns import Turn
from crawls.engine.visitor import Visitor
from crawls.models import Crawl, Lane, Page, Visit, vault
from crawls.models.reason_codes import reason_columns
from crawls.storage.frontier import due_visits
from crawls.storage.results import Result
from crawls.web.net.cookies import Cookies
from crawls.web.outcomes import Outcome
from crawls.web.reasons import Reason
from crawls.web.types import Memo, Reading
from crawls.web.why import Why

log = logging.getLogger(__name__)

FLUSH_SECONDS = 0.5
SHORTEST_TURN = 3
# A host that must wait longer than this is given back, and taken up again when its time has come.
LONGEST_WAIT = 5
MOST_HOSTS = 50
GRACE_SECONDS = 2


def run_slice(
    crawl_id: int, stop: threading.Event, on_pages: Callable[[], None] = wake.indexer, shared: bool = True
) -> bool:
    """Crawl for a while; false if there was nothing to do. It is safe to call at any time, anywhere.

    A `shared` worker serves all crawls, and makes way for any that waits. The `crawl` command serves
    one, and makes way only for a crawl that wants the same host.
    """
    crawl = Crawl.objects.select_related("site").filter(pk=crawl_id, state__in=Crawl.ACTIVE).first()
    if crawl is None:
        return False
    free_the_dead()
    # What the crawl reads is compared with the stored articles, so both must be found in the same way.
    began = time.monotonic()
    while patiently(partial(refreshing.refresh_some, crawl.site_id), stop):
        on_pages()
        if stop.is_set() or not Crawl.objects.filter(pk=crawl_id, state__in=Crawl.ACTIVE).exists():
            return False
        if shared and time.monotonic() - began > SHORTEST_TURN:
            return True
    try:
        return _Slice(crawl, stop, on_pages, shared).run()
    except (LeaseLost, Crawl.DoesNotExist):
        log.info("Crawl %s was taken over or deleted; this worker leaves it.", crawl_id)
    except vault.WrongKey as error:
        Crawl.objects.filter(pk=crawl_id, state__in=Crawl.ACTIVE).update(
            state=Crawl.State.PAUSED, **reason_columns("message", str(error))
        )
    return False


class _Slice:
    def __init__(self, crawl: Crawl, stop: threading.Event, on_pages: Callable[[], None], shared: bool) -> None:
        self.crawl = crawl
        self.stop = stop
        self.on_pages = on_pages
        self.shared = shared
        self.options = crawl.options()
        cookies = Cookies(saved_cookies(crawl))
        self.leases = Leases(crawl.pk)
        self.dispatcher = Dispatcher(self.options.threads)
        self.visitor = Visitor(crawl, self.options, cookies, self.dispatcher)
        self.batches = Batches(crawl, self.options, self.leases, cookies)
        self.began = time.monotonic()
        self.leases_reviewed_at = self.began
        # Whether another crawl has asked for one of this slice's hosts.
        self.yields_its_hosts = False
        # Pages of a walk that go into the next batch again. See `Stored.early`.
        self.early: list[Result] = []

    def run(self) -> bool:
        try:
            self._lease_more()
            if not self.dispatcher.turns:
                return False
            self._store([])
            self._start_threads()
            while self.crawl.state in Crawl.ACTIVE and not self.stop.is_set() and patiently(self._tend, self.stop):
                self._store(self.dispatcher.collect(FLUSH_SECONDS))
            self._wind_down()
        finally:
            self.dispatcher.close()
            self.visitor.close()
            self.leases.release_all()
        self._apply_changes()
        if not self.crawl.is_open:
            self._refresh_articles()
        return True

    def _refresh_articles(self) -> None:
        """Whatever is left at a stop, the next sweep does."""
        while not self.stop.is_set() and patiently(partial(refreshing.refresh_some, self.crawl.site_id), self.stop):
            self.on_pages()

    def _start_threads(self) -> None:
        # These make requests while others wait for their pages to be read.
        spare = self.options.threads // 4 + 1
        for _ in range(self.options.threads + spare):
            # Daemons, so that a dripping server cannot keep a stopped process alive.
            threading.Thread(target=self.visitor.work, daemon=True).start()

    def _apply_changes(self) -> None:
        """An ended crawl's approved changes. Whatever is left at a stop, the next sweep applies."""
        apply_some = partial(applying.apply_some, self.crawl.site_id)
        while not self.crawl.is_open and not self.stop.is_set() and patiently(apply_some, self.stop):
            self.on_pages()
            self.stop.wait(GAP_SECONDS)

    def _wind_down(self) -> None:
        """Let the requests under way finish, so that none is made twice."""
        self.dispatcher.close()
        give_up_at = math.inf
        while self.crawl.is_open and self.dispatcher.unstored and time.monotonic() < give_up_at:
            if self.stop.is_set():
                give_up_at = min(give_up_at, time.monotonic() + GRACE_SECONDS)
            self._store(self.dispatcher.collect(0.1))
        if self.crawl.is_open:
            self._store([])
        if self.yields_its_hosts:
            # Long enough for the other crawl to take the host before this one asks again.
            Lane.objects.filter(pk__in=[turn.lane.pk for turn in self.dispatcher.turns]).update(ready_at=after(1.5))

    def _store(self, results: list[Result]) -> None:
        results = [*results, *self.early]
        self.early = []
        try:
            stored = patiently(partial(self._transact, results), self.stop)
        except DatabaseError as error:
            if outage(error) or not results or _was_refused(results[0]):
                raise
            self._store_one_by_one(results, error)
            return
        self.batches.committed(stored)
        self.crawl = stored.crawl
        self.early = list(stored.early)
        done = {result.visit.pk for result in results} - {result.visit.pk for result in self.early}
        page_limit = self.options.max_pages or math.inf
        self.dispatcher.remove(stored.ended)
        self.dispatcher.stored(done, pages_left=page_limit - stored.crawl.stored)
        if stored.ended:
            # Their threads are free for other hosts now.
            self.leases_reviewed_at = -math.inf
        if stored.pages_changed or not stored.crawl.is_open:
            self.on_pages()

    def _store_one_by_one(self, results: list[Result], error: DatabaseError) -> None:
        """Find the page that the database will not take, and let it fail alone."""
        if len(results) == 1:
            refusal = Reading(Outcome.ERROR, Why.DATABASE_REFUSED(detail=str(error)[:200]))
            results = [replace(results[0], reading=refusal)]
        for result in results:
            self._store([result])

    def _transact(self, results: list[Result]) -> Stored:
        renewed = time.monotonic()
        _limit_idling()
        stored = atomically(partial(self.batches.store, results, self.dispatcher.turns))
        self.dispatcher.leased_until(renewed + settings.WEBCRAWL_LEASE_SECONDS)
        return stored

    def _tend(self) -> bool:
        """Keep the threads supplied. False when this slice should end."""
        dispatcher = self.dispatcher
        for turn in dispatcher.turns:
            self._refill(turn)
        dispatcher.wake()
        if time.monotonic() - self.leases_reviewed_at > FLUSH_SECONDS or not dispatcher.turns:
            self.leases_reviewed_at = time.monotonic()
            self._give_back_waiting()
            if time.monotonic() - self.began > SHORTEST_TURN and self._makes_way():
                return False
            self._lease_more()
            self._call_for_help()
        return bool(dispatcher.turns)

    def _refill(self, turn: Turn) -> None:
        # Visits in hand cannot be overtaken, so priorities need a short queue.
        has_priorities = any("priority" in rule for rule in self.options.rules)
        for_all_hosts = 0 if has_priorities else 2 * BATCH_ROWS
        wanted = max(for_all_hosts // len(self.dispatcher.turns), 2 * self.options.threads)
        waiting = self.dispatcher.count_waiting(turn)
        if waiting < wanted / 2:
            visits = list(due_visits(turn.lane, without=self.dispatcher.in_hand(turn))[: wanted - waiting])
            self.dispatcher.supply(turn, visits, self._memos_for(visits))

    def _memos_for(self, visits: list[Visit]) -> dict[int, Memo]:
        pages = Page.objects.filter(site=self.crawl.site_id, key__in=[visit.key for visit in visits])
        rows = pages.values_list("key", *Memo._fields)
        return {key: Memo(*columns) for key, *columns in rows}

    def _lease_more(self) -> None:
        """Take only the hosts that the threads can serve, and leave the rest to other workers."""
        dispatcher = self.dispatcher
        room = min(dispatcher.spare_threads(), MOST_HOSTS - len(dispatcher.turns))
        if room > 0:
            for turn in self.leases.acquire(room, dispatcher.turns):
                dispatcher.add(turn)
                self._refill(turn)
        dispatcher.wake()

    def _call_for_help(self) -> None:
        """Hosts that this slice has no room for should not have to wait for the sweep."""
        if self.shared and self.dispatcher.turns and ready_lanes().filter(FREE, crawl=self.crawl.pk).exists():
            wake.crawl(self.crawl.pk)

    def _give_back_waiting(self) -> None:
        for turn in self.dispatcher.turns:
            wait = self.dispatcher.idle_for(turn)
            if wait is None:
                wait = _time_to_next_retry(turn.lane)
            if wait > LONGEST_WAIT:
                self._store([])
                self.dispatcher.remove([turn])
                Lane.objects.filter(pk=turn.lane.pk).update(ready_at=after(wait - 1))
                self.leases.release([turn])

    def _makes_way(self) -> bool:
        hosts = [turn.lane.host_id for turn in self.dispatcher.turns]
        others = ready_lanes().exclude(crawl=self.crawl.pk)
        if others.filter(host__in=hosts, asked_at__gt=after(-2 * wake.SWEEP_SECONDS)).exists():
            self.yields_its_hosts = True
            return True
        # A wake-up call that nobody has answered for a second means that every worker is busy.
        return self.shared and others.filter(FREE | Q(host__in=hosts), crawl__woken_at__lt=after(-1)).exists()


def _time_to_next_retry(lane: Lane) -> float:
    retry_at = lane.visits.aggregate(at=Min("retry_at"))["at"]
    return (retry_at - timezone.now()).total_seconds() if retry_at else 0


def _was_refused(result: Result) -> bool:
    reason = result.reading.reason
    return isinstance(reason, Reason) and reason.code == Why.DATABASE_REFUSED.code


def _limit_idling() -> None:
    """Have MySQL drop this connection if the process freezes, or its row locks would outlast its leases."""
    connection.ensure_connection()
    if connection.vendor == "mysql" and not getattr(connection.connection, "idling_limited", False):
        with connection.cursor() as cursor:
            cursor.execute("SET wait_timeout = %s", [math.ceil(settings.WEBCRAWL_LEASE_SECONDS)])
        connection.connection.idling_limited = True
