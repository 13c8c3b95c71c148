"""Checking a host before its first visit, and again after a run of failures: its robots.txt, its pace, its life."""

import time
from datetime import datetime, timedelta
from functools import partial

from django.utils import timezone

from crawls.engine import pacing
from crawls.engine.dispatcher import Dispatcher
from crawls.engine.turns import Turn
from crawls.options import Options
from crawls.web import urls
from crawls.web.net import addresses, robots
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.reasons import joined
from crawls.web.why import Why

ROBOTS_LIFETIME = timedelta(days=1)
FAILURES_BEFORE_CHECK = 8
# A host that has answered in this crawl may only be restarting, so it gets more checks before it is given up.
EXTRA_CHECKS = 2


class HostCheck:
    """The dispatcher starts nothing else on a host during its check, so the check has the host's pace to itself."""

    def __init__(self, options: Options, network: Fetcher, dispatcher: Dispatcher, crawl_began: datetime) -> None:
        self._options = options
        self._network = network
        self._dispatcher = dispatcher
        self._crawl_began = crawl_began

    def has_fresh_robots(self, turn: Turn) -> bool:
        # Someone who edits robots.txt and crawls again expects the edit to count.
        oldest = max(self._crawl_began, timezone.now() - ROBOTS_LIFETIME)
        return turn.robots_at is not None and turn.robots_at > oldest

    def run(self, turn: Turn, url: str) -> None:
        """`url` is any that is on the host."""
        options, pace, lane = self._options, turn.pace, turn.lane
        delay = options.delay
        if delay is None:
            delay = 0 if urls.is_local(url) or addresses.is_private_host(url) else pacing.PUBLIC_DELAY
        pace.delay = max(pace.delay, delay)

        is_in_doubt = lane.failed_checks or pace.failures_in_a_row >= FAILURES_BEFORE_CHECK
        needs_robots = options.sitemaps or not options.ignore_robots
        if is_in_doubt or (needs_robots and not self.has_fresh_robots(turn)):
            may_go_on = self._download_robots(turn, url)
            if not may_go_on:
                return

        asked = turn.robots.delay_for(options.user_agent) if turn.robots and not options.ignore_robots else 0
        lane.failed_checks = 0
        lane.note = Why.CRAWL_DELAY(seconds=asked) if asked > delay else ""
        self._dispatcher.host_checked(turn, max(delay, asked))

    def _download_robots(self, turn: Turn, url: str) -> bool:
        """False means that no visit may start yet."""
        has_answered_robots = turn.robots_at is not None and turn.robots_at > self._crawl_began
        was_up = has_answered_robots or turn.pace.failures_in_a_row > 0
        try:
            text = robots.download(self._network, url, partial(self._keep_pace, turn))
        except NoPage as failure:
            if failure.outcome == Outcome.ROBOTS_UNAVAILABLE and self._options.ignore_robots and not was_up:
                return True
            self._failed(turn, failure, was_up)
            return False
        turn.robots = robots.Robots(text)
        turn.robots_at = timezone.now()
        return True

    def _keep_pace(self, turn: Turn, response: Response) -> None:
        pace = turn.pace
        pace.sent()
        pace.hold(pacing.retry_after(response.headers.get("retry-after", "")))
        if response.location and pace.gap:
            time.sleep(min(pace.next_at - time.monotonic(), self._options.timeout))

    def _failed(self, turn: Turn, failure: NoPage, was_up: bool) -> None:
        lane = turn.lane
        lane.failed_checks += 1
        most_retries = self._options.retries + (EXTRA_CHECKS if was_up else 0)
        if failure.transient and lane.failed_checks <= most_retries:
            turn.pace.hold(pacing.backoff(lane.failed_checks))
            lane.note = joined(failure.reason, Why.TRYING_AGAIN())
            return
        if was_up:
            failure = NoPage(Outcome.HOST_DOWN, joined(Why.HOST_STOPPED(host=lane.host.name), failure.reason))
        elif failure.outcome == Outcome.TIMEOUT:
            failure = NoPage(Outcome.TIMEOUT, joined(Why.ROBOTS_TIMED_OUT(), failure.reason))
        self._dispatcher.give_up(turn, failure)
