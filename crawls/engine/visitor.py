"""What a thread does: check a host, or try one visit. It never touches the database."""

import logging
import time
from datetime import datetime, timedelta
from functools import partial

from django.utils import timezone

from crawls.engine import pacing
from crawls.engine.dispatcher import Dispatcher
from crawls.engine.reader import Reader, is_transient
from crawls.engine.turns import Result, Turn
from crawls.models import Crawl, Visit
from crawls.options import Options
from crawls.web import urls
from crawls.web.net import addresses, robots
from crawls.web.net.cookies import Cookies
from crawls.web.net.fetch import Response
from crawls.web.outcomes import FAILURES, NoPage, Outcome
from crawls.web.reasons import joined
from crawls.web.types import Memo, Reading
from crawls.web.why import Why

log = logging.getLogger(__name__)

ROBOTS_LIFETIME = timedelta(days=1)
FAILURES_BEFORE_CHECK = 8
# For a host that serves robots.txt and nothing else.
MOST_FAILURES = 100
# A host that has answered in this crawl may only be restarting, so it gets more checks before it is given up.
EXTRA_CHECKS = 2


class Visitor:
    def __init__(self, crawl: Crawl, options: Options, cookies: Cookies, dispatcher: Dispatcher) -> None:
        self.options = options
        self.reader = Reader(crawl.site, options, cookies)
        self.dispatcher = dispatcher
        self.crawl_began = crawl.created_at

    def work(self) -> None:
        while job := self.dispatcher.take():
            turn, visit = job
            result = None
            checking = turn.checking
            try:
                if checking:
                    self._check(turn, visit)
                else:
                    result = self._try(turn, visit)
            except Exception as error:
                log.exception("Unexpected error at %s", visit.url)
                reason = Why.UNEXPECTED_ERROR(error=type(error).__name__)
                if checking:
                    turn.given_up = NoPage(Outcome.ERROR, reason)
                else:
                    result = Result(visit, Reading(Outcome.ERROR, reason))
            self.dispatcher.finish(turn, visit, result)

    def _is_fresh(self, robots_at: datetime | None) -> bool:
        # Someone who edits robots.txt and crawls again expects the edit to count.
        return robots_at is not None and robots_at > max(self.crawl_began, timezone.now() - ROBOTS_LIFETIME)

    def _check(self, turn: Turn, visit: Visit) -> None:
        """Learn the host's rules and pace, or whether it is still there."""
        options, pace, lane = self.options, turn.pace, turn.lane
        delay = options.delay
        if delay is None:
            delay = 0 if addresses.is_private_host(visit.url) else pacing.PUBLIC_DELAY
        pace.delay = max(pace.delay, delay)
        in_doubt = lane.failed_checks or pace.failures_in_a_row >= FAILURES_BEFORE_CHECK
        needs_rules = options.sitemaps or not options.ignore_robots
        if (in_doubt or (needs_rules and not self._is_fresh(turn.robots_at))) and not self._download(turn, visit):
            return
        asked = turn.robots.delay if turn.robots and not options.ignore_robots else 0
        with self.dispatcher.lock:
            pace.delay, pace.failures_in_a_row, lane.failed_checks = max(delay, asked), 0, 0
            lane.note = Why.CRAWL_DELAY(seconds=asked) if asked > delay else ""
            turn.checked = True

    def _download(self, turn: Turn, visit: Visit) -> bool:
        """Fetch robots.txt. False means that no visit may start yet."""
        pace, lane = turn.pace, turn.lane

        def heard(response: Response) -> None:
            pace.sent()
            pace.hold(pacing.retry_after(response.headers.get("retry-after", "")))
            if response.location and pace.gap:
                time.sleep(min(pace.next_at - time.monotonic(), self.options.timeout))

        was_up = pace.failures_in_a_row > 0 or (turn.robots_at is not None and turn.robots_at > self.crawl_began)
        try:
            text = robots.download(self.reader.fetcher, visit.url, heard)
        except NoPage as failure:
            if failure.outcome == Outcome.ROBOTS_UNAVAILABLE and self.options.ignore_robots and not was_up:
                return True
            lane.failed_checks += 1
            if failure.transient and lane.failed_checks <= self.options.retries + (EXTRA_CHECKS if was_up else 0):
                pace.hold(pacing.backoff(lane.failed_checks))
                lane.note = joined(failure.reason, Why.TRYING_AGAIN())
            elif was_up:
                turn.given_up = NoPage(Outcome.HOST_DOWN, joined(Why.HOST_STOPPED(host=lane.host.name), failure.reason))
            elif failure.outcome == Outcome.TIMEOUT:
                turn.given_up = NoPage(Outcome.TIMEOUT, joined(Why.ROBOTS_TIMED_OUT(), failure.reason))
            else:
                turn.given_up = failure
            return False
        turn.robots, turn.robots_at = robots.Robots(text), timezone.now()
        return True

    def _try(self, turn: Turn, visit: Visit) -> Result:
        trail = visit.trail or {}
        if "sitemap" in trail and visit.url == robots.url_for(visit.url):
            return Result(visit, self._named_sitemaps(turn, visit), fetched=False)
        if turn.robots and not self.options.ignore_robots:
            if not self._is_fresh(turn.robots_at):
                turn.checked = False
            if not turn.robots.allows(visit.url):
                reason = Why.ROBOTS_FORBID()
                return Result(visit, Reading(Outcome.ROBOTS, reason), fetched=False)
        status, memo = None, self.reader.usable(turn.memos.pop(visit.key, None), trail)
        try:
            # No link led here, so nothing has held it against the patterns yet.
            if "unlinked" in trail and (link := self.reader.judge(visit.url)).outcome == Outcome.EXCLUDED:
                return Result(visit, Reading(Outcome.EXCLUDED, link.reason), fetched=False)
            began = time.monotonic()
            response = self._fetch(turn, visit, memo)
            status, seconds = response.status, time.monotonic() - began
            self.dispatcher.answered(turn, visit)
            reading = self.reader.read(visit.url, trail, visit.depth == 0, response, memo)
            return Result(visit, reading, status, seconds=seconds)
        except NoPage as failure:
            if failure.outcome == Outcome.SIGN_IN_FAILED:
                turn.given_up = failure
            tries = visit.attempts + 1
            retry_in = pacing.backoff(tries) if failure.transient and tries <= self.options.retries else None
            if retry_in is None and failure.outcome in FAILURES:
                self.reader.hooks.failed(visit.url, failure.outcome, failure.reason)
            return Result(visit, Reading(failure.outcome, failure.reason), status, retry_in=retry_in)

    def _fetch(self, turn: Turn, visit: Visit, memo: Memo | None) -> Response:
        started, on_sent = time.monotonic(), partial(self.dispatcher.sent, turn, visit)
        try:
            response = self.reader.fetch(visit.url, visit.trail or {}, visit.depth == 0, memo, on_sent)
        except NoPage as failure:
            self._adjust(turn, started, failure.reason if failure.transient else "")
            raise
        problem = Why.ANSWERED(status=response.status) if is_transient(response.status) else ""
        self._adjust(turn, started, problem, response)
        return response

    def _adjust(self, turn: Turn, started: float, problem: str, response: Response | None = None) -> None:
        with self.dispatcher.lock:
            if not problem:
                turn.pace.succeeded()
                return
            turn.pace.failed(started, response.status if response else None)
            if response:
                turn.pace.hold(pacing.retry_after(response.headers.get("retry-after", "")))
            if turn.pace.failures_since_success >= MOST_FAILURES:
                reason = joined(Why.ALL_REQUESTS_FAILED(host=turn.lane.host.name, count=MOST_FAILURES), problem)
                turn.given_up = NoPage(Outcome.HOST_DOWN, reason)
            elif turn.pace.failures_in_a_row >= FAILURES_BEFORE_CHECK:
                turn.checked = False

    def _named_sitemaps(self, turn: Turn, visit: Visit) -> Reading:
        named = turn.robots.sitemaps if turn.robots else []
        found = filter(None, (urls.resolve(visit.url, href) for href in named or ["/sitemap.xml"]))
        reason = Why.NAMES_SITEMAPS() if named else Why.NAMES_NO_SITEMAP()
        return Reading(Outcome.SITEMAP, reason, sitemaps=[self.reader.judge(url) for url in found])
