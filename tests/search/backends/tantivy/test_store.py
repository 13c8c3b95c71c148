import shutil
import threading

import pytest
from filelock import Timeout

from search import indexer
from search.backends.base import Elsewhere
from search.backends.tantivy import documents, store
from search.models import IndexState
from tests.support.crawling import add_pages, found, search, update_index

pytestmark = pytest.mark.usefixtures("db")


def test_a_rebuild_leaves_one_folder():
    add_pages({"a": "tea"})
    indexer.rebuild(threading.Event())
    assert len(list(store.folder().iterdir())) == 1


def test_a_second_rebuild_raises_the_timeout_of_the_file_lock():
    with store.lock("rebuild"), pytest.raises(Timeout):
        indexer.rebuild(threading.Event())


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
    with pytest.raises(Elsewhere):
        update_index()
    indexer.claim()
    update_index()
    assert found("tea") == ["a"]
