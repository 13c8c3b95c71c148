"""Writing documents, with no pages in the database and no indexer."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from search.backends.base import Busy, Damaged
from search.backends.document import Document
from search.models import IndexState
from search.query.filters import Filters
from search.query.syntax import parse

SITE = 1


def document(pk, text):
    return Document(pk, SITE, f"http://a.test/{pk}", "", "", [], text, "en", "text/html", None)


def ids(backend, typed):
    return sorted(backend.find(parse(typed), [SITE], Filters(), False, 0, 100).ids)


@pytest.fixture
def writer(backend):
    """Of a live index that has two pages about tea."""
    backend.claim()
    name = backend.create()
    IndexState.objects.update(live=name)
    writer = backend.writer(name)
    writer.replace([1, 2], [document(1, "tea"), document(2, "tea")])
    writer.commit()
    yield writer
    writer.finish()


def test_a_page_is_replaced_whole(backend, writer):
    writer.replace([1], [document(1, "coffee")])
    writer.commit()
    assert (ids(backend, "tea"), ids(backend, "coffee")) == ([2], [1])


def test_a_page_without_a_document_is_deleted_and_an_unknown_one_does_no_harm(backend, writer):
    writer.replace([1, 99], [])
    writer.commit()
    assert ids(backend, "tea") == [2]


def test_replaying_a_write_doubles_nothing_within_a_commit_or_across_two(backend, writer):
    for _ in range(2):
        writer.replace([1, 3], [document(1, "tea"), document(3, "tea")])
        writer.replace([3], [document(3, "tea")])
        writer.commit()
    assert ids(backend, "tea") == [1, 2, 3]


def test_the_last_write_before_a_commit_wins(backend, writer):
    writer.replace([1], [])
    writer.replace([1, 2], [document(1, "coffee"), document(2, "coffee")])
    writer.replace([2], [])
    writer.commit()
    assert (ids(backend, "tea"), ids(backend, "coffee")) == ([], [1])


def test_an_index_being_built_answers_only_while_there_is_no_live_one(backend, writer):
    live = backend.names().live
    building = backend.create()
    IndexState.objects.update(building=building)
    other_writer = backend.writer(building)
    other_writer.replace([7], [document(7, "tea")])
    other_writer.commit()
    other_writer.finish()
    assert ids(backend, "tea") == [1, 2]
    backend.give_up(live)
    hits = backend.find(parse("tea"), [SITE], Filters(), False, 0, 100)
    assert (hits.ids, hits.is_incomplete, backend.names()) == ([7], True, ("", building))


def test_a_removed_index_is_damaged_and_the_kept_one_is_sound(backend, writer):
    live = backend.names().live
    other = backend.create()
    backend.remove_all_but(live)
    with pytest.raises(Damaged):
        backend.writer(other)
    backend.verify(live)
    assert ids(backend, "tea") == [1, 2]


def test_a_job_has_one_holder_at_a_time_and_does_not_block_another_job(backend):
    def is_free(job):
        try:
            with backend.lock(job):
                return True
        except Busy:
            return False

    with ThreadPoolExecutor(1) as other:
        with backend.lock("index"):
            assert list(other.map(is_free, ["index", "rebuild"])) == [False, True]
        assert other.submit(is_free, "index").result()
