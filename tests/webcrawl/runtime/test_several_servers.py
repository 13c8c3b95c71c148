"""Two servers and two workers, each with a data folder of its own, on MySQL, Redis and OpenSearch."""

import os
import signal
from urllib.error import HTTPError

import pytest

from tests.support.faults import Service
from tests.support.product import children
from tests.support.server import Reply, page
from tests.support.waiting import eventually

PAGES = 90


@pytest.fixture
def servers(product, search_url):
    """Each server's process, by its address."""
    if not product.server:
        pytest.skip("Servers share a MySQL database. CI's second run has one.")
    product.env |= {"WEBCRAWL_SEARCH_URL": search_url, "WEBCRAWL_SECRET_KEY": "shared", "WEBCRAWL_LEASE_SECONDS": "3"}

    def start(**env):
        running = {}
        for name in ("first", "second"):
            process = product.serve(WEBCRAWL_DATA_DIR=str(product.folder / name), **env)
            running[product.address] = process
        return running

    return start


@pytest.mark.parametrize("victim", [0, 1])
def test_either_can_be_killed_during_a_crawl_and_the_other_finds_every_page(product, servers, serve, victim):
    running = servers()
    for name in ("third", "fourth"):
        product.start("worker", WEBCRAWL_DATA_DIR=str(product.folder / name))
    routes = {f"/{number}": Reply(page(f"绿茶 number{number}"), wait=0.2) for number in range(PAGES)}
    product.run("crawl", serve(routes | {"/": page("home", *routes)}).url, "--public", "--background", "--threads", 2)
    eventually(lambda: product.api_search("绿茶")["total"])
    killed = running.pop(list(running)[victim])
    for pid in [*children(killed.pid), killed.pid]:
        os.kill(pid, signal.SIGKILL)
    assert product.sql("SELECT state FROM crawls_crawl") == [("running",)]
    [product.address] = running
    eventually(lambda: product.api_search("绿茶")["total"] == PAGES)
    product.run("crawl", serve({"/": page("乌龙")}).url, "--public")
    assert product.api_search("乌龙")["total"] == 1


def search_statuses(product, addresses):
    statuses = []
    for product.address in addresses:
        try:
            product.api_search("tea")
            statuses.append(200)
        except HTTPError as error:
            statuses.append(error.code)
    return statuses


def test_a_visitor_has_one_limit_on_both(product, servers):
    addresses = list(servers(WEBCRAWL_SEARCHES_PER_MINUTE="4"))
    assert search_statuses(product, addresses * 4) == [200] * 4 + [429] * 4


def test_while_redis_is_down_each_answers_and_counts_its_own_visitors(product, servers):
    redis = Service("redis-server", "--bind", "127.0.0.1", "--port", "{port}", "--save", "")
    try:
        addresses = list(servers(WEBCRAWL_SEARCHES_PER_MINUTE="2", CELERY_BROKER_URL=f"redis://127.0.0.1:{redis.port}"))
        assert search_statuses(product, addresses * 2) == [200, 200, 429, 429]
    finally:
        redis.kill()
    assert search_statuses(product, addresses * 3) == [200] * 4 + [429] * 2


def test_a_schedule_that_is_due_starts_one_crawl(product, servers, serve):
    product.run("crawl", serve({"/": page("tea")}).url, "--schedule", "every 6 hours")
    servers()
    product.sql("UPDATE crawls_site SET next_run_at = '2000-01-01'")
    eventually(lambda: product.sql("SELECT 1 FROM crawls_crawl WHERE is_scheduled AND state = 'finished'"))
    assert product.sql("SELECT COUNT(*) FROM crawls_crawl") == [(2,)]
    assert product.sql("SELECT next_run_at > UTC_TIMESTAMP() FROM crawls_site") == [(1,)]
