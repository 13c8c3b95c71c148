import threading
from contextlib import suppress

import pytest

from crawls.changes import consumers
from crawls.changes.applying import delete_pages
from crawls.models import ChangedPage, Page
from search import indexer
from search.backends.base import Damaged
from search.models import IndexState
from tests.support.crawling import add_pages, found, search, update_index


def test_replaying_a_change_doubles_nothing():
    add_pages({"a": "tea"})
    ChangedPage.objects.create(page_id=Page.objects.get().pk)
    update_index()
    assert found("tea") == ["a"]


def test_a_rebuild_loses_no_change_made_meanwhile_and_search_goes_on(backend):
    add_pages({"kept": "tea", "edited": "tea", "deleted": "tea"})
    old = IndexState.read().live

    def meanwhile(done, total):
        if done == 3:
            delete_pages([Page.objects.get(url__endswith="deleted").pk])
            add_pages({"edited": "coffee", "added": "tea"})
            assert (sorted(found("tea")), IndexState.read().live) == (["added", "kept"], old)

    indexer.rebuild(threading.Event(), meanwhile)
    assert IndexState.read().live != old
    assert (search("tea").total, found("coffee"), ChangedPage.objects.count()) == (2, ["edited"], 0)
    with pytest.raises(Damaged):
        backend.writer(old)


def test_a_rebuild_that_died_is_forgotten():
    add_pages({"a": "tea"})

    def die(done, total):
        add_pages({"b": "tea"})
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        indexer.rebuild(threading.Event(), die)
    update_index()
    assert (search("tea").total, IndexState.read().building, ChangedPage.objects.count()) == (2, "", 0)


def test_changes_that_come_just_before_the_swap_reach_the_new_index(monkeypatch):
    add_pages({"a": "tea"})
    make_live = indexer._make_live

    def after_one_more_change(*args):
        add_pages({"late": "tea"})
        make_live(*args)

    monkeypatch.setattr(indexer, "_make_live", after_one_more_change)
    indexer.rebuild(threading.Event())
    assert ChangedPage.objects.filter(applied=False).count() == 1
    update_index()
    assert (sorted(found("tea")), ChangedPage.objects.count()) == (["a", "late"], 0)


def test_with_no_live_index_only_the_changes_since_the_scan_began_are_left_to_do(backend):
    add_pages({"a": "tea", "b": "tea"})
    first, second = Page.objects.order_by("pk").values_list("pk", flat=True)
    consumers.announce([first])
    backend.give_up(backend.names().live)
    indexer.rebuild(threading.Event(), lambda done, total: delete_pages([second]))
    assert list(ChangedPage.objects.values_list("page_id", flat=True)) == [second]
    update_index()
    assert search("tea").total == 1


def test_a_crash_between_the_commit_and_the_acknowledgement_doubles_nothing(monkeypatch):
    def die(changes):
        raise KeyboardInterrupt

    add_pages({"a": "tea"})
    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(consumers, "acknowledge", die)
        add_pages({"b": "tea"})
    assert (search("tea").total, indexer.is_caught_up()) == (2, False)
    update_index()
    assert (search("tea").total, indexer.is_caught_up()) == (2, True)


def test_a_consumer_that_is_off_holds_up_neither_indexing_nor_a_rebuild_and_loses_nothing():
    consumers.subscribe("vectors")
    add_pages({"a": "tea"})
    indexer.rebuild(threading.Event())
    assert (found("tea"), indexer.is_caught_up()) == (["a"], True)
    assert [change.page_id for change in consumers.take("vectors")] == [Page.objects.get().pk]


def test_a_rebuild_that_version_1_left_half_done_is_forgotten(backend):
    add_pages({"indexed": "tea", "waiting": "tea"})
    IndexState.objects.update(building=backend.create())
    Page.objects.filter(url__endswith="waiting").update(puredata="coffee")
    for page in Page.objects.all():
        ChangedPage.objects.create(page_id=page.pk, applied=page.url.endswith("indexed"))
    update_index()
    assert (found("tea"), found("coffee")) == (["indexed"], ["waiting"])
    assert (IndexState.read().building, ChangedPage.objects.count()) == ("", 0)
