import shutil
import threading

import pytest

from crawls.changes.applying import delete_pages
from crawls.models import ChangedPage, Page
from search import indexer
from search.backends.tantivy import documents, store
from search.models import IndexState
from tests.support.crawling import add_pages, found, search, update_index

pytestmark = pytest.mark.usefixtures("db")


def test_replaying_a_change_doubles_nothing():
    add_pages({"a": "tea"})
    ChangedPage.objects.create(page_id=Page.objects.get().pk)
    update_index()
    assert found("tea") == ["a"]


def test_a_rebuild_loses_no_change_made_meanwhile_and_search_goes_on():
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
    assert len(list(store.folder().iterdir())) == 1


def test_a_rebuild_that_died_is_forgotten():
    add_pages({"a": "tea"})

    def die(done, total):
        add_pages({"b": "tea"})
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        indexer.rebuild(threading.Event(), die)
    update_index()
    assert (search("tea").total, IndexState.read().building, ChangedPage.objects.count()) == (2, "", 0)


def replace_files(pattern):
    for path in store.folder(IndexState.read().live).glob(pattern):
        path.unlink()
        path.write_bytes(b"rubbish")


@pytest.mark.parametrize("harm", ["missing", "meta.json", "*.idx", "*.term", "outdated"])
def test_a_missing_damaged_or_outdated_index_says_so_and_is_rebuilt(harm, monkeypatch):
    add_pages({"a": "tea"})
    if harm == "missing":
        shutil.rmtree(store.folder())
    elif harm == "outdated":
        monkeypatch.setattr(documents, "FORMAT", documents.FORMAT + 1)
    else:
        replace_files(harm)
    assert "being rebuilt" in search("tea").notice
    update_index()
    assert (found("tea"), search("tea").notice) == (["a"], "")


def test_another_data_folder_takes_no_changes_until_it_claims_the_index(settings, tmp_path):
    add_pages({"a": "tea"})
    settings.WEBCRAWL_DATA_DIR = tmp_path
    assert "another data folder" in search("tea").notice
    with pytest.raises(store.Elsewhere):
        update_index()
    indexer.claim()
    update_index()
    assert found("tea") == ["a"]
