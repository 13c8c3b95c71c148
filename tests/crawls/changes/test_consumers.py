"""Each consumer gets each change at least once. These tests commit real transactions."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from crawls.changes import consumers
from crawls.changes.consumers import INDEX, announce
from crawls.models import ChangedPage

pytestmark = pytest.mark.usefixtures("db")


def consume(name):
    """The ids of the pages that wait for this consumer, which then acknowledges them."""
    page_ids = []
    while changes := consumers.take(name):
        page_ids += [change.page_id for change in changes]
        consumers.acknowledge(changes)
    return page_ids


def on_own_connection(work, *args):
    try:
        return work(*args)
    finally:
        connection.close()


@contextmanager
def uncommitted(page_ids):
    """Another connection has announced these pages, and commits when the block ends."""
    announced, may_commit = threading.Event(), threading.Event()

    def write():
        with transaction.atomic():
            announce(page_ids)
            announced.set()
            assert may_commit.wait(20), "a consumer waited for this transaction"

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(on_own_connection, write)
        assert announced.wait(20)
        try:
            yield
        finally:
            may_commit.set()
        writing.result()


def test_each_consumer_gets_each_change_and_then_no_row_is_left():
    consumers.subscribe("vectors")
    consumers.subscribe("watches")
    announce([1, 2])
    assert [consume(name) for name in ("watches", INDEX, "vectors")] == [[1, 2]] * 3
    assert ChangedPage.objects.count() == 0


def test_the_index_alone_leaves_no_row():
    announce(range(2500))
    assert (consume(INDEX), ChangedPage.objects.count()) == (list(range(2500)), 0)


def test_announcing_is_one_statement_and_one_row_a_page_however_many_consumers_there_are():
    for number in range(5):
        consumers.subscribe(f"consumer {number}")
    with transaction.atomic(), CaptureQueriesContext(connection) as asked:
        announce([1, 2, 3])
    assert (len(asked), ChangedPage.objects.count()) == (1, 3)


def test_a_change_that_is_rolled_back_reaches_nobody():
    with transaction.atomic():
        announce([1])
        transaction.set_rollback(True)
    assert consume(INDEX) == []


def test_a_row_with_a_lower_id_that_appears_later_is_not_missed():
    consumers.subscribe("vectors")
    ChangedPage.objects.create(pk=1000, page_id=2)
    assert (consume("vectors"), consume(INDEX)) == ([2], [2])
    ChangedPage.objects.create(pk=10, page_id=1)
    assert (consume("vectors"), consume(INDEX)) == ([1], [1])


@pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has one writer at a time")
def test_a_transaction_that_commits_after_a_later_one_is_neither_missed_nor_waited_for():
    consumers.subscribe("vectors")
    with uncommitted([1]):
        announce(range(2, 50))
        assert consume("vectors") == consume(INDEX) == list(range(2, 50))
    assert consume("vectors") == consume(INDEX) == [1]


@pytest.mark.parametrize(("stalled", "working"), [("vectors", INDEX), (INDEX, "vectors")])
def test_a_stalled_consumer_holds_up_no_other_and_loses_nothing(stalled, working):
    consumers.subscribe("vectors")
    announce([0])
    assert consumers.take(stalled)
    announce(range(1, 1500))
    assert consume(working) == list(range(1500))
    assert (consumers.is_caught_up(working), consumers.is_caught_up(stalled)) == (True, False)
    assert consume(stalled) == list(range(1500))


def test_a_crash_before_the_acknowledgement_brings_the_changes_again_to_that_consumer_only():
    consumers.subscribe("vectors")
    announce([1, 2])
    with ThreadPoolExecutor(1) as pool:
        taken = pool.submit(on_own_connection, consumers.take, "vectors").result()
    assert consume(INDEX) == [1, 2]
    assert consumers.take("vectors") == taken != []
    assert consume(INDEX) == []


def test_a_crash_while_handing_out_loses_nothing_and_doubles_nothing(monkeypatch):
    def die(*args, **kwargs):
        raise KeyboardInterrupt

    consumers.subscribe("vectors")
    announce([1])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("django.db.models.QuerySet.update", die)
        consumers.take(INDEX)
    assert (consume("vectors"), consume(INDEX)) == ([1], [1])


def test_a_page_that_changes_again_during_the_work_comes_again_even_if_acknowledged_twice():
    announce([1])
    taken = consumers.take(INDEX)
    announce([1])
    consumers.acknowledge(taken)
    consumers.acknowledge(taken)
    assert consume(INDEX) == [1]


def test_writers_and_consumers_that_race_deliver_each_change_once():
    names = [INDEX, "vectors", "watches"]
    written = threading.Event()

    def write(first):
        for start in range(first, first + 200, 5):
            with transaction.atomic():
                announce(range(start, start + 5))

    def follow(name):
        page_ids = []
        while not written.wait(0.005):
            page_ids += consume(name)
        return sorted(page_ids + consume(name))

    for name in names:
        consumers.subscribe(name)
    with ThreadPoolExecutor(6) as pool:
        following = [pool.submit(on_own_connection, follow, name) for name in names]
        try:
            for writing in [pool.submit(on_own_connection, write, first) for first in (0, 200, 400)]:
                writing.result()
        finally:
            written.set()
    assert [each.result() for each in following] == [list(range(600))] * 3


def test_a_new_consumer_gets_only_later_changes_and_subscribing_again_keeps_them():
    announce([1])
    assert consumers.subscribe("vectors")
    announce([2])
    assert not consumers.subscribe("vectors")
    assert (consume("vectors"), consume(INDEX)) == ([2], [1, 2])


def test_a_retired_consumer_leaves_no_row_and_gets_no_more():
    consumers.subscribe("vectors")
    announce([1])
    consume(INDEX)
    consumers.retire("vectors")
    announce([2])
    assert (consume(INDEX), ChangedPage.objects.count()) == ([2], 0)


def test_a_mistaken_name_cannot_drop_the_changes_of_the_index():
    announce([1])
    for call, name in [(consumers.retire, INDEX), (consumers.retire, ""), (consumers.subscribe, "")]:
        with pytest.raises(ValueError):
            call(name)
    assert consume(INDEX) == [1]


def test_the_backlog_counts_from_the_change_and_not_from_its_handing_out():
    consumers.subscribe("vectors")
    ChangedPage.objects.create(page_id=1, changed_at=timezone.now() - timedelta(hours=1))
    consume(INDEX)
    announce([2])
    backlog = consumers.backlog("vectors")
    assert (backlog.changes, round(backlog.seconds / 3600)) == (2, 1)
    assert consumers.backlog(INDEX).changes == 1


def test_the_index_reaches_a_mark_whatever_is_announced_afterwards():
    consumers.subscribe("vectors")
    announce([1])
    mark = consumers.newest_row_id()
    taken = consumers.take(INDEX)
    announce([2])
    assert not consumers.index_has_reached(mark)
    consumers.acknowledge(taken)
    assert consumers.index_has_reached(mark)


def test_unapplied_rows_are_those_that_the_index_lacks_whatever_other_consumers_do():
    unapplied = ChangedPage.objects.filter(applied=False)
    consumers.subscribe("vectors")
    consumers.subscribe("watches")
    ChangedPage.objects.create(page_id=1)
    consume("vectors")
    assert unapplied.count() == 1
    consume(INDEX)
    assert unapplied.count() == 0


def test_rows_with_only_the_columns_of_version_1_reach_the_index():
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO crawls_changedpage (page_id, applied) VALUES (1, 0), (2, 1)")
    assert (consume(INDEX), ChangedPage.objects.count()) == ([1, 2], 0)


@pytest.mark.parametrize("name", ["Index", "index ", "índex", "x" * 51])
def test_a_name_that_a_database_could_take_for_another_is_refused(db, name):
    with pytest.raises(ValueError, match="lower-case"):
        consumers.subscribe(name)
