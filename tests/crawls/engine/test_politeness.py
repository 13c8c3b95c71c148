"""Gaps are checked from below only, so a slow machine cannot fail these."""

import socket
import threading
import time
from datetime import timedelta
from email.utils import formatdate
from itertools import pairwise

import pytest
from django.utils import timezone

from crawls.engine import host_check, pacing
from crawls.models import Host
from crawls.reports import crawl_report
from crawls.web.net import addresses
from tests.support.crawling import crawl, finish, outcomes, start, stored
from tests.support.server import Reply, in_turn, page

pytestmark = pytest.mark.usefixtures("db")


def many(count, **routes):
    return {"/": page("", *(f"/{n}" for n in range(count))), "*": lambda request: page(request.path)} | routes


def gaps(requests):
    return [after.at - before.at for before, after in pairwise(requests)]


def test_robots_rules_follow_rfc_9309(serve):
    rules = "\ufeffUser-agent: WEBCRAWL\nDisallow: /a\nAllow: /a/open\nDisallow: /*.php$\n\nUser-agent: *\nDisallow: /"
    site = serve(many(0) | {"/": page("", "/a/1", "/a/open", "/x.php", "/x.php?1"), "/robots.txt": rules})
    crawl(site.url)
    assert sorted(site.paths) == ["/", "/a/open", "/x.php?1"]


@pytest.mark.parametrize("status", [403, 404])
def test_a_robots_file_that_is_refused_or_absent_forbids_nothing(serve, status):
    assert crawl(serve(many(1) | {"/robots.txt": Reply("Disallow: /", status)}).url).stored == 2


@pytest.mark.parametrize("reply", [Reply(status=503), Reply(wait=30)])
def test_while_robots_is_unavailable_nothing_is_fetched_and_the_user_is_told(serve, reply):
    site = serve(many(1) | {"/robots.txt": reply})
    done = crawl(site.url, timeout=0.3, retries=1)
    assert [request.path for request in site.requests] == ["/robots.txt"] * 2
    assert "robots.txt" in done.message


def test_the_crawl_begins_once_robots_is_back(serve):
    assert crawl(serve(many(1) | {"/robots.txt": in_turn(Reply(status=503), "")}).url).stored == 2


def test_robots_is_read_again_when_it_has_grown_old(serve, monkeypatch):
    monkeypatch.setattr(host_check, "ROBOTS_LIFETIME", timedelta(seconds=0.5))
    routes = {"/": Reply(page("", "/a"), wait=0.6), "/a": page("a", "/b"), "/b": page("b")}
    done = crawl(serve(routes | {"/robots.txt": in_turn("", "User-agent: *\nDisallow: /b")}).url)
    assert outcomes(done)["/b"] == "robots"
    assert Host.objects.get().robots_at <= timezone.now()


def test_ignoring_robots_is_shown(serve):
    done = crawl(serve(many(1) | {"/robots.txt": "User-agent: *\nDisallow: /"}).url, ignore_robots=True)
    assert (done.stored, crawl_report.notes(done)) == (2, ["This crawl ignores robots.txt."])


@pytest.mark.parametrize(("delay", "gap"), [(0.1, 0.5), (1, 1)])
def test_requests_start_the_longer_of_the_two_delays_apart(serve, delay, gap):
    site = serve(many(2) | {"/robots.txt": "User-agent: *\nCrawl-delay: 0.5"})
    assert crawl(site.url, delay=delay).stored == 3
    assert min(gaps(site.requests)) >= gap - 0.05


def test_a_public_host_gets_a_gentle_delay_by_default(serve, monkeypatch):
    site = serve(many(1))
    begun = start(site.url)
    monkeypatch.setattr(addresses, "is_private_host", lambda url: False)
    finish(begun)
    assert min(gaps(site.requests)) >= pacing.PUBLIC_DELAY - 0.05


def test_threads_are_used_and_never_exceeded(serve):
    together = threading.Barrier(4, timeout=30)

    def held(request):
        together.wait()
        return Reply(page(request.path), wait=0.05)

    site = serve(many(12) | {"*": held})
    assert (crawl(site.url, threads=4).stored, site.most_busy) == (13, 4)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_that_host_and_no_other(serve, as_date):
    def busy(request):
        slow.routes["/"] = page("ready")
        return Reply(status=429, headers={"Retry-After": formatdate(time.time() + 4, usegmt=True) if as_date else "3"})

    slow, quick = serve({"/": busy}), serve(many(5))
    assert crawl(slow.url, quick.url, threads=1).stored == 7
    assert gaps(slow.requests)[-1] >= 2.9
    assert quick.requests[-1].at < slow.requests[-1].at


def test_errors_slow_a_host_down_and_successes_bring_it_back():
    pace = pacing.Pace()
    for _ in range(3):
        pace.failed(time.monotonic() + 1, 503)
    assert pace.gap == pytest.approx(0.4)
    for _ in range(20):
        pace.succeeded()
    assert pace.gap == 0
    pace.failed(time.monotonic() + 1, 500)
    assert pace.gap == 0
    for _ in range(5):
        pace.failed(time.monotonic() + 1, 500)
    assert pace.gap > 0


def test_a_host_that_goes_down_ends_its_visits_without_trying_each(serve):
    site = serve(many(500) | {"*": Reply(status=0), "/robots.txt": in_turn("", Reply(status=0))})
    done = crawl(site.url, retries=0)
    assert done.counts["host_down"] > 450
    assert "stopped answering" in done.message
    assert list(stored()) == ["/"]


def test_a_closed_port_is_reported_as_such():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "refused" in crawl(f"http://127.0.0.1:{unused.getsockname()[1]}/", retries=0).message
