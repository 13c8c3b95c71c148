"""What a thread does: take a visit, fetch it, have it read, and hand in the result. It never touches the database."""

import logging
import time
from functools import partial

from crawls.engine import pacing
from crawls.engine.dispatcher import Dispatcher
from crawls.engine.fetcher import HostRules, PageFetcher, Target
from crawls.engine.host_check import FAILURES_BEFORE_CHECK, HostCheck
from crawls.engine.reader import PageReader
from crawls.engine.turns import Turn
from crawls.hooks import Hooks
from crawls.models import Crawl, Visit
from crawls.options import Options
from crawls.storage.results import Result, is_wrong_guess
from crawls.web import urls
from crawls.web.net import file, robots
from crawls.web.net.answers import is_transient
from crawls.web.net.cookies import Cookies
from crawls.web.net.messages import Response
from crawls.web.outcomes import FAILURES, NoPage, Outcome
from crawls.web.reasons import joined
from crawls.web.trail import Trail
from crawls.web.types import Memo, Reading
from crawls.web.why import Why

log = logging.getLogger(__name__)

# For a host that serves robots.txt and nothing else.
MOST_FAILURES = 100


class Visitor:
    def __init__(self, crawl: Crawl, options: Options, cookies: Cookies, dispatcher: Dispatcher) -> None:
        self._options = options
        self._dispatcher = dispatcher
        self._fetcher = PageFetcher(crawl.site, options, cookies)
        self._reader = PageReader(crawl.site, options)
        self._host_check = HostCheck(options, self._fetcher.network, dispatcher, crawl.created_at)
        self._hooks = Hooks()

    def close(self) -> None:
        self._fetcher.close()

    def work(self) -> None:
        while job := self._dispatcher.take():
            turn, visit = job
            is_host_check = turn.checking
            result = None
            try:
                if is_host_check:
                    self._host_check.run(turn, visit.url)
                else:
                    result = self._try(turn, visit)
            except Exception as error:
                log.exception("Unexpected error at %s", visit.url)
                reason = Why.UNEXPECTED_ERROR(error=type(error).__name__)
                if is_host_check:
                    self._dispatcher.give_up(turn, NoPage(Outcome.ERROR, reason))
                else:
                    result = Result(visit, Reading(Outcome.ERROR, reason))
            self._dispatcher.finish(turn, visit, result)

    def _try(self, turn: Turn, visit: Visit) -> Result:
        trail = Trail.load(visit.trail)
        stored = self._dispatcher.take_memo(turn, visit)
        memo = self._reader.usable(stored, trail)
        if stored and not memo and urls.is_local(visit.url):
            memo = Memo(etag=file.only_device(stored.etag))
        target = Target(visit.url, trail, is_start=visit.depth == 0 and not trail.kind, memo=memo)
        status = None
        try:
            if reading := self._without_fetching(turn, target):
                return Result(visit, reading, fetched=False)
            began = time.monotonic()
            response = self._request(turn, visit, target)
            seconds = time.monotonic() - began
            status = response.status
            fetched = self._fetcher.complete(
                target, response, HostRules(turn.pace.gap, partial(self._robots_allow, turn))
            )
            reading = self._reader.read(fetched)
        except NoPage as failure:
            return self._failed(turn, visit, failure, status)
        return Result(
            visit,
            reading,
            status,
            seconds=seconds,
            is_rendered=fetched.is_rendered,
            is_incomplete=fetched.is_incomplete,
        )

    def _without_fetching(self, turn: Turn, target: Target) -> Reading | None:
        """How the visit ends, if that is known without a request."""
        if target.trail.sitemap and target.url == robots.url_for(target.url):
            return self._named_sitemaps(turn, target.url)
        if turn.robots and not self._options.ignore_robots:
            if not self._host_check.has_fresh_robots(turn):
                self._dispatcher.check_host_again(turn)
            if not self._robots_allow(turn, target.url):
                return Reading(Outcome.ROBOTS, Why.ROBOTS_FORBID())
        if target.trail.unlinked:
            # No link led here, so nothing has held it against the patterns yet.
            link = self._reader.judge(target.url)
            if link.outcome == Outcome.EXCLUDED:
                return Reading(Outcome.EXCLUDED, link.reason)
        return None

    def _robots_allow(self, turn: Turn, url: str) -> bool:
        return self._options.ignore_robots or turn.robots is None or turn.robots.allows(url, self._options.user_agent)

    def _named_sitemaps(self, turn: Turn, robots_url: str) -> Reading:
        named = turn.robots.sitemaps if turn.robots else []
        found = filter(None, (urls.resolve(robots_url, href) for href in named or ["/sitemap.xml"]))
        reason = Why.NAMES_SITEMAPS() if named else Why.NAMES_NO_SITEMAP()
        return Reading(Outcome.SITEMAP, reason, sitemaps=[self._reader.judge(url) for url in found])

    def _request(self, turn: Turn, visit: Visit, target: Target) -> Response:
        """Make the request, and let the host's pace follow from how it went."""
        started = time.monotonic()
        try:
            response = self._fetcher.request(target, on_sent=partial(self._dispatcher.sent, turn, visit))
        except NoPage as failure:
            if failure.transient:
                self._dispatcher.request_failed(turn, started, status=None, wait=0)
                self._doubt_host(turn, failure.reason)
            else:
                self._dispatcher.request_succeeded(turn)
            raise
        if is_transient(response.status):
            wait = pacing.retry_after(response.headers.get("retry-after", ""))
            self._dispatcher.request_failed(turn, started, response.status, wait)
            self._doubt_host(turn, Why.ANSWERED(status=response.status))
        else:
            self._dispatcher.request_succeeded(turn)
        self._dispatcher.answered(turn, visit)
        return response

    def _doubt_host(self, turn: Turn, last_failure: str) -> None:
        if turn.pace.failures_since_success >= MOST_FAILURES:
            reason = joined(Why.ALL_REQUESTS_FAILED(host=turn.lane.host.name, count=MOST_FAILURES), last_failure)
            self._dispatcher.give_up(turn, NoPage(Outcome.HOST_DOWN, reason))
        elif turn.pace.failures_in_a_row >= FAILURES_BEFORE_CHECK:
            self._dispatcher.check_host_again(turn)

    def _failed(self, turn: Turn, visit: Visit, failure: NoPage, status: int | None) -> Result:
        if failure.outcome == Outcome.SIGN_IN_FAILED:
            self._dispatcher.give_up(turn, failure)
        reading = Reading(failure.outcome, failure.reason)
        tries = visit.attempts + 1
        if failure.transient and tries <= self._options.retries:
            return Result(visit, reading, status, retry_in=pacing.backoff(tries))
        if failure.outcome in FAILURES and not is_wrong_guess(Trail.load(visit.trail), failure.outcome, status):
            self._hooks.failed(visit.url, failure.outcome, failure.reason)
        return Result(visit, reading, status)
