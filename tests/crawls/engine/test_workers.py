"""Several workers, and a database with limits."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from django.db import connection

from crawls import tasks
from crawls.engine import batch
from crawls.engine.slice import run_slice
from crawls.models import Host, Page
from tests.support.crawling import crawl, finish, outcomes, start, visit
from tests.support.server import Reply, page

pytestmark = pytest.mark.usefixtures("db")


def together(*crawls):
    def work(each):
        try:
            return finish(type(each).objects.get(pk=each.pk))
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        return list(pool.map(work, crawls))


def test_two_workers_that_store_the_same_links_in_opposite_order_queue_each_once(serve):
    both = threading.Barrier(2, timeout=30)
    third = serve({"*": lambda request: page(request.path)})
    links = [f"{third.url}{n}" for n in range(200)]

    def held(order):
        return lambda request: (both.wait(), page("list", *order))[1]

    sites = [serve({"/": held(links)}), serve({"/": held(links[::-1])})]
    begun = start(*(site.url for site in sites), third.url, threads=1)
    done = together(begun, begun)[0]
    assert done.counts == {"stored": 203}
    assert len(third.paths) == len(set(third.paths)) == 201


def test_a_task_that_comes_again_during_or_after_the_crawl_changes_nothing(serve):
    site = serve({"*": lambda request: Reply(page(request.path, "a", "b", "c"), wait=0.2)})
    begun = start(site.url)
    ended = together(begun, begun, begun)[0]
    tasks.crawl(begun.pk)
    begun.refresh_from_db()
    assert (begun.state, begun.counts, begun.finished_at) == ("finished", {"stored": 4}, ended.finished_at)
    assert sorted(site.paths) == ["/", "/a", "/b", "/c"]


def test_two_crawls_of_one_host_take_turns_and_keep_its_delay(serve):
    site = serve({"*": lambda request: page(request.path, *map(str, range(25)))})
    crawls = together(*(start(f"{site.url}{name}/", delay=0.2) for name in "ab"))
    assert [each.stored for each in crawls] == [26, 26]
    assert min(after.at - before.at for before, after in pairwise(site.requests)) >= 0.15
    assert sum(before[1] != after[1] for before, after in pairwise(site.paths)) > 1


def test_a_worker_that_lost_its_lease_writes_nothing(serve):
    def stolen(request):
        Host.objects.update(holder="another 1 worker")
        connection.close()
        return page("late")

    begun = start(serve({"/": stolen}).url)
    run_slice(begun.pk, threading.Event())
    assert (Page.objects.count(), outcomes(begun)) == (0, {"/": ""})


def test_a_page_too_large_for_the_databases_packets_fails_alone(serve, monkeypatch):
    monkeypatch.setattr(batch, "max_packet", lambda: 2**20)
    statements = []

    def measure(execute, sql, params, many, context):
        statements.append(len(sql) + sum(len(str(param)) for param in params or ()))
        return execute(sql, params, many, context)

    routes = {"/": page("", "/big", *map(str, range(12))), "/big": "x " * 10**6}
    with connection.execute_wrapper(measure):
        done = crawl(serve(routes | {"*": lambda request: request.path + " y" * 10**5}).url)
    assert done.counts == {"stored": 13, "too_large": 1}
    assert "max_allowed_packet" in visit(done, "/big").reason
    assert 200_000 < max(statements) < 2**20


def test_a_connection_that_the_server_closed_during_a_slow_page_is_opened_again(serve):
    def slow(request):
        if connection.vendor == "mysql":
            connection.cursor().execute(f"KILL {mine}")
            connection.close()
        return Reply(page("slow"), wait=1)

    connection.ensure_connection()
    mine = connection.vendor == "mysql" and connection.connection.thread_id()
    assert crawl(serve({"/": slow}).url).stored == 1
