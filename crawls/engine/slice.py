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

from crawls.changes import applying
from crawls.database import GAP_SECONDS, after, atomically, outage, patiently
from crawls.engine import wake
from crawls.engine.batch import Batches, Stored, saved_cookies
from crawls.engine.dispatcher import BATCH_ROWS, Dispatcher
from crawls.engine.leases import FREE, LeaseLost, Leases, free_the_dead, ready_lanes
from crawls.engine.turns import Result, Turn
from crawls.engine.visitor import Visitor
from crawls.models import Crawl, Lane, Page, vault
from crawls.models.reason_codes import reason_columns
from crawls.storage.frontier import due_visits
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
        self.crawl, self.stop, self.on_pages, self.shared = crawl, stop, on_pages, shared
        self.options = crawl.options()
        cookies = Cookies(saved_cookies(crawl))
        self.leases = Leases(crawl.pk)
        self.dispatcher = Dispatcher(self.options.threads)
        self.visitor = Visitor(crawl, self.options, cookies, self.dispatcher)
        self.batches = Batches(crawl, self.options, self.leases, cookies)
        self.began = self.looked_round = time.monotonic()
        self.steps_back = False
        self.early: list[Result] = []

    def run(self) -> bool:
        dispatcher = self.dispatcher
        try:
            self._lease_more()
            if not dispatcher.turns:
                return False
            self._store([])
            for _ in range(self.options.threads + self.options.threads // 4 + 1):
                # Daemons, so that a dripping server cannot keep a stopped process alive.
                threading.Thread(target=self.visitor.work, daemon=True).start()
            while self.crawl.state in Crawl.ACTIVE and not self.stop.is_set() and patiently(self._tend, self.stop):
                self._store(dispatcher.collect(FLUSH_SECONDS))
            self._wind_down()
        finally:
            dispatcher.close()
            self.visitor.reader.close()
            self.leases.release_all()
        self._apply_changes()
        return True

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
        if self.steps_back:
            # Long enough for the other crawl to take the host before this one asks again.
            Lane.objects.filter(pk__in=[turn.lane.pk for turn in self.dispatcher.turns]).update(ready_at=after(1.5))

    def _store(self, results: list[Result]) -> None:
        results, self.early = [*results, *self.early], []
        try:
            stored = patiently(partial(self._transact, results), self.stop)
        except DatabaseError as error:
            if outage(error) or not results or _was_refused(results[0]):
                raise
            # Find the page that the database will not take, and let it fail alone.
            if len(results) == 1:
                results = [
                    replace(results[0], reading=Reading(Outcome.ERROR, Why.DATABASE_REFUSED(detail=str(error)[:200])))
                ]
            for result in results:
                self._store([result])
            return
        self.batches.committed(stored)
        self.crawl = stored.crawl
        dispatcher = self.dispatcher
        with dispatcher.lock:
            self.early = list(stored.early)
            done = {result.visit.pk for result in results} - {result.visit.pk for result in self.early}
            dispatcher.turns = [turn for turn in dispatcher.turns if turn not in stored.ended]
            for turn in dispatcher.turns:
                turn.in_hand -= done
            if self.options.max_pages is not None:
                dispatcher.allowance = self.options.max_pages - stored.crawl.stored - dispatcher.unstored
        if stored.ended:
            # Their threads are free for other hosts now.
            self.looked_round = -math.inf
        if stored.pages_changed or not stored.crawl.is_open:
            self.on_pages()

    def _transact(self, results: list[Result]) -> Stored:
        renewed = time.monotonic()
        _limit_idling()
        stored = atomically(partial(self.batches.store, results, self.dispatcher.turns))
        self.dispatcher.leased_until = renewed + settings.WEBCRAWL_LEASE_SECONDS
        return stored

    def _tend(self) -> bool:
        """Keep the threads supplied. False when this slice should end."""
        dispatcher = self.dispatcher
        for turn in dispatcher.turns:
            self._refill(turn)
        dispatcher.wake()
        if time.monotonic() - self.looked_round > FLUSH_SECONDS or not dispatcher.turns:
            self.looked_round = time.monotonic()
            self._give_back_waiting()
            if time.monotonic() - self.began > SHORTEST_TURN and self._makes_way():
                return False
            self._lease_more()
            self._call_for_help()
        return bool(dispatcher.turns)

    def _refill(self, turn: Turn) -> None:
        # Visits in hand cannot be overtaken, so priorities need a short queue.
        ahead = 0 if any("priority" in rule for rule in self.options.rules) else 2 * BATCH_ROWS
        wanted = max(ahead // len(self.dispatcher.turns), 2 * self.options.threads)
        if len(turn.waiting) < wanted / 2:
            visits = list(due_visits(turn.lane, turn.in_hand)[: wanted - len(turn.waiting)])
            known = Page.objects.filter(site=self.crawl.site_id, key__in=[visit.key for visit in visits])
            turn.memos |= {
                key: Memo(*rest) for key, *rest in known.exclude(reading_key=0).values_list("key", *Memo._fields)
            }
            with self.dispatcher.lock:
                turn.waiting.extend(visits)
                turn.in_hand.update(visit.pk for visit in visits)

    def _lease_more(self) -> None:
        """Take only the hosts that the threads can serve, and leave the rest to other workers."""
        dispatcher = self.dispatcher
        with dispatcher.lock:
            busy = round(sum(turn.load for turn in dispatcher.turns))
            room = min(self.options.threads - busy, MOST_HOSTS - len(dispatcher.turns))
        for turn in self.leases.acquire(room, dispatcher.turns) if room > 0 else ():
            with dispatcher.lock:
                dispatcher.turns = [*dispatcher.turns, turn]
            self._refill(turn)
        dispatcher.wake()

    def _call_for_help(self) -> None:
        """Hosts that this slice has no room for should not have to wait for the sweep."""
        if self.shared and self.dispatcher.turns and ready_lanes().filter(FREE, crawl=self.crawl.pk).exists():
            wake.crawl(self.crawl.pk)

    def _give_back_waiting(self) -> None:
        for turn in self.dispatcher.turns:
            with self.dispatcher.lock:
                idle = not turn.active and len(turn.in_hand) == len(turn.waiting) and not turn.given_up
                wait = turn.pace.next_at - time.monotonic() if turn.waiting else 0
            if idle and not turn.waiting:
                retry_at = turn.lane.visits.aggregate(at=Min("retry_at"))["at"]
                wait = (retry_at - timezone.now()).total_seconds() if retry_at else 0
            if idle and wait > LONGEST_WAIT:
                self._store([])
                with self.dispatcher.lock:
                    self.dispatcher.turns = [other for other in self.dispatcher.turns if other is not turn]
                Lane.objects.filter(pk=turn.lane.pk).update(ready_at=after(wait - 1))
                self.leases.release([turn])

    def _makes_way(self) -> bool:
        hosts = [turn.lane.host_id for turn in self.dispatcher.turns]
        others = ready_lanes().exclude(crawl=self.crawl.pk)
        if others.filter(host__in=hosts, asked_at__gt=after(-2 * wake.SWEEP_SECONDS)).exists():
            self.steps_back = True
            return True
        # A wake-up call that nobody has answered for a second means that every worker is busy.
        return self.shared and others.filter(FREE | Q(host__in=hosts), crawl__woken_at__lt=after(-1)).exists()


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
