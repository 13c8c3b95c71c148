import resource
import sys
import time
import zlib

import pytest

from tests.support.crawling import crawl, outcomes, stored, visit
from tests.support.server import Reply, in_turn, page
from tests.support.waiting import eventually


def bomb():
    packer = zlib.compressobj(wbits=31)
    block = packer.compress(b" " * 10_000_000) + packer.flush(zlib.Z_FULL_FLUSH)
    more = packer.compress(b" " * 10_000_000) + packer.flush(zlib.Z_FULL_FLUSH)
    return Reply(block + more * 400, headers={"Content-Encoding": "gzip"})


def drip(request):
    return Reply(time.sleep(0.1) or b"<p>more" for _ in range(10_000))


def hostile():
    routes = {
        "/bomb": bomb(),
        "/drip": drip,
        "/nested": "<div>" * 200_000,
        "/unclosed": "".join(f"<b id={n}>" for n in range(2000)).join(["<p>", "<p>x" * 2000]),
        "/fonts": "<p><font size=2>old words " * 5000,
    }
    return routes | {"/": page("", *routes)}


EXPECTED = {
    "/": "stored",
    "/bomb": "too_large",
    "/drip": "timeout",
    "/nested": "too_complex",
    "/unclosed": "too_complex",
    "/fonts": "stored",
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's memory")
def test_in_a_celery_worker_under_a_memory_cap_each_bad_page_fails_alone(product, serve):
    site = serve(hostile())
    product.run("crawl", site.url, "--background", "-o", 1, "--retries", 0, "--extract-seconds", 2)
    worker = product.start("-A", "webcrawl", "worker", "-Q", "crawl", program=("-m", "celery"))
    resource.prlimit(worker.pid, resource.RLIMIT_DATA, (700 << 20, 700 << 20))
    eventually(lambda: product.sql("SELECT state FROM crawls_crawl") == [("finished",)])
    rows = product.sql("SELECT url, outcome, reason FROM crawls_visit")
    assert {url.removeprefix(site.origin): outcome for url, outcome, _ in rows} == EXPECTED
    assert all("allows" in reason for _, outcome, reason in rows if outcome != "stored")
    assert worker.poll() is None


def test_a_body_that_ends_early_is_tried_again_and_never_stored_as_whole(serve, db):
    cut = Reply("<p>half", headers={"Content-Length": "1000"})
    done = crawl(serve({"/": page("", "/a", "/b"), "/a": in_turn(cut, "<p>whole"), "/b": cut}).url, retries=1)
    assert stored()["/a"].puredata == "whole"
    assert "ended early" in visit(done, "/b").reason
    assert "/b" not in stored()


def test_size_link_and_url_limits_can_be_set(serve, db):
    long = "/" + "x" * 200
    routes = {"/": page("", "/big", "/links", long), "/big": "x" * 20_000, "/links": page("", *"abcdefg")}
    done = crawl(serve(routes).url, max_size=0.01, max_links=5, max_url_length=100)
    assert sorted(outcomes(done).values()) == ["stored", "too_large", "too_large", "too_large"]
    reasons = " ".join(done.visits.values_list("reason", flat=True))
    assert all(flag in reasons for flag in ("--max-size", "--max-links", "--max-url-length"))
