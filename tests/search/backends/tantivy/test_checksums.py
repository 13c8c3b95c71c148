"""Damage is found by the indexer, and by nobody else."""

import json
import os
import threading
import time
from types import SimpleNamespace
from urllib.error import HTTPError

import pytest
from tantivy import Query

from crawls.models import Worker
from search import indexer
from search.backends.tantivy import checksums, documents, index, store
from search.models import IndexState
from search.query import cost
from tests.support.crawling import add_pages, found, search, update_index
from tests.support.server import page
from tests.support.waiting import eventually


@pytest.fixture
def live(db):
    """The name of an index that has been checked, and has a deletion."""
    add_pages({f"p{number}": f"tea {number}" for number in range(50)})
    add_pages({"p0": "green tea"})
    return IndexState.read().live


def zero_part(folder, pattern):
    """In place, and with the old size and modification time."""
    paths = list(folder.glob(pattern))
    assert paths
    for path in paths:
        before = path.stat()
        with path.open("r+b") as file:
            file.write(bytes(before.st_size // 3 if before.st_size > 200 else 12))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def edit_notes(name, change):
    path = store.folder(name) / "checked.json"
    notes = json.loads(path.read_text())
    path.write_text(json.dumps({file: note | change(path.parent / file, note) for file, note in notes.items()}))


def let_pass(name, seconds):
    edit_notes(name, lambda path, note: {"checked_at": note["checked_at"] - seconds})


def rot(name, pattern):
    """Damage that leaves no trace outside the file, as a failing disk does."""
    zero_part(store.folder(name), pattern)
    edit_notes(name, lambda path, note: {"touched_at": path.stat().st_ctime_ns})


@pytest.mark.parametrize("kind", ["fast", "fieldnorm", "idx", "pos", "store", "term", "del"])
def test_a_zeroed_part_of_any_file_is_noticed_with_no_search_and_mended(live, kind):
    zero_part(store.folder(live), f"*.{kind}")
    update_index()
    assert IndexState.read().live not in (live, "")
    assert (search("tea").total, found("green")) == (50, ["p0"])


@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 0), lambda path: os.truncate(path, 50)])
def test_a_lost_or_shortened_file_is_damage(live, harm):
    harm(next(store.folder(live).glob("*.store")))
    with pytest.raises(store.Damaged):
        checksums.verify(live)


def test_rot_is_found_when_its_files_turn_comes(live):
    rot(live, "*.fast")
    assert checksums.verify(live) == 0
    let_pass(live, checksums.LEAST_SECONDS)
    with pytest.raises(store.Damaged):
        checksums.verify(live)


def test_only_new_files_are_read_and_a_large_one_a_part_at_a_time(live, monkeypatch):
    assert checksums.verify(live) == 0
    let_pass(live, checksums.LEAST_SECONDS)
    whole = checksums.verify(live)
    (store.folder(live) / "checked.json").write_text("rubbish")
    monkeypatch.setattr(checksums, "BYTES_AT_ONCE", 1000)
    steps = list(iter(lambda: checksums.verify(live), 0))
    assert (max(steps), sum(steps)) == (1000, whole)


def test_a_larger_index_is_read_again_less_often(live, monkeypatch):
    let_pass(live, checksums.LEAST_SECONDS)
    monkeypatch.setattr(checksums, "BYTES_PER_SECOND", 1)
    assert checksums.verify(live) == 0


def test_a_failed_search_only_asks_for_a_check_and_cannot_hurry_it_much(live, monkeypatch):
    checksums.verify(live)
    # A panic's backtrace can take seconds on a busy machine, so the clock stands still.
    now = time.time()
    edit_notes(live, lambda path, note: {"checked_at": now - 1})
    monkeypatch.setattr(checksums, "time", SimpleNamespace(time=lambda: now))

    def panic(searcher):
        return searcher.search(Query.all_query(), 0)

    with pytest.raises(cost.Refused, match="will be checked"):
        index.ask(panic, None)
    assert checksums.verify(live) == 0
    let_pass(live, checksums.LEAST_SECONDS / checksums.HASTE)
    assert checksums.verify(live) > 0
    update_index()
    assert (IndexState.read().live, IndexState.read().damaged_at) == (live, None)


def test_a_searcher_that_cannot_open_the_index_leaves_the_verdict_to_the_indexer(live):
    meta = store.folder(live) / "meta.json"
    meta.rename(meta.with_suffix(".away"))
    assert search("tea").total == 0
    meta.with_suffix(".away").rename(meta)
    update_index()
    assert (IndexState.read().live, search("tea").total) == (live, 50)


def test_an_index_with_other_fields_is_rebuilt(live):
    meta = store.folder(live) / "meta.json"
    meta.write_text(meta.read_text().replace('"content"', '"contemt"'))
    update_index()
    assert search("tea").total == 50


def test_healthz_fails_from_the_finding_of_damage_until_the_new_index_is_whole(live, client, admin):
    Worker.objects.create(name="w", crawls=True, indexes=True)
    store.give_up(live)
    response = client.get("/healthz")
    assert (response.status_code, response.json()["index"]["damaged"]) == (503, True)
    assert "was damaged" in client.get("/status/").text
    indexer.rebuild(threading.Event())
    response = client.get("/healthz")
    assert (response.status_code, response.json()["index"]["damaged"]) == (200, False)
    assert response.json()["index"]["last_damage_seconds"] is not None


def test_an_index_in_an_older_format_is_not_called_damaged(live, monkeypatch):
    monkeypatch.setattr(documents, "FORMAT", documents.FORMAT + 1)
    update_index()
    assert (IndexState.read().live != live, IndexState.read().damaged_at) == (True, None)


def test_the_commands_and_an_idle_server_mend_zeroed_files(product, serve):
    def harm():
        zero_part(product.folder / "data/index", "*/*.fast")

    def has_mended():
        try:
            return product.get("/healthz")["index"]["last_damage_seconds"] < 1000
        except HTTPError:
            return False

    site = serve({"/": page("tea")})
    product.run("crawl", site.url, "--public")
    harm()
    searched = product.run("search", "tea")
    assert ("1 page found" in searched.stdout, "being rebuilt" in searched.stderr) == (True, True)
    harm()
    assert "being rebuilt" in product.run("crawl", site.url, "--public").stderr
    harm()
    assert "1 page" in product.run("reindex").stdout
    product.sql("UPDATE search_indexstate SET damaged_at = '2020-01-01 00:00:00'")
    product.serve()
    eventually(lambda: product.api_search("tea")["total"] == 1)
    harm()
    eventually(has_mended)
    assert product.api_search("tea")["total"] == 1
