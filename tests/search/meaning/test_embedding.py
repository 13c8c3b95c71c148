"""The vectors follow the pages: the second time, after an edit, after a failure, and with another model."""

import sqlite3
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command

from crawls.changes import consumers
from crawls.models import Consumer, Page
from search.meaning import model, subscription
from tests.support.crawling import add_pages, found, search, update_index
from tests.support.meaning import PAGES, embed

pytestmark = pytest.mark.usefixtures("with_model")

UNFINISHED = "Search by meaning is still being prepared"


@pytest.fixture
def embedded(monkeypatch, with_model):
    """The texts that the model reads as passages."""
    # The texts by which the model is recognised are not among them.
    assert model.load(may_download=False).probe.any()
    texts = []
    passages = model.Model.passages
    monkeypatch.setattr(model.Model, "passages", lambda self, these: texts.extend(these) or passages(self, these))
    return texts


def test_until_the_vectors_are_complete_words_are_found_and_the_notice_says_so():
    add_pages(PAGES)
    assert (found("garage"), UNFINISHED in search("garage").notice) == (["parking"], True)
    assert embed() == "The vectors are complete, with 4 passages of 4 pages.\n"
    assert search("garage").notice == ""

    add_pages({"gym": "The swimming pool is heated."})
    assert (found("pool"), UNFINISHED in search("pool").notice) == (["gym"], True)
    assert found("see a doctor", partial=True) == ["clinic"]


def test_only_what_has_changed_is_embedded_again(embedded):
    add_pages(PAGES)
    embed()
    embedded.clear()
    embed()
    add_pages({"clinic": "The swimming pool is heated.", "copy": PAGES["parking"]})
    embed()
    assert embedded == ["The swimming pool is heated."]
    assert found("see a doctor", partial=True) == []
    assert found("游泳", partial=True) == ["clinic"]


@pytest.mark.parametrize("was_following", [True, False])
def test_a_removed_page_loses_its_vectors(was_following):
    add_pages(PAGES)
    embed()
    if not was_following:
        subscription.end()
    gone = list(Page.objects.filter(url__regex="clinic|tuition").values_list("pk", flat=True))
    Page.objects.filter(pk__in=gone).delete()
    consumers.announce(gone)
    update_index()
    assert "2 passages of 2 pages" in embed()


def test_a_failure_halfway_loses_nothing_and_repeats_nothing(embedded, monkeypatch):
    monkeypatch.setattr("search.meaning.embedding._PAGES_IN_A_STEP", 2)
    add_pages(PAGES)
    passages = model.Model.passages

    def fail_the_second_time(self, texts):
        if embedded and PAGES["tuition"] in texts:
            raise MemoryError
        return passages(self, texts)

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(model.Model, "passages", fail_the_second_time)
        embed()
    assert UNFINISHED in search("see a doctor").notice
    assert found("see a doctor", partial=True) == ["clinic"]
    assert "4 passages of 4 pages" in embed()
    assert [embedded.count(text) for text in PAGES.values()] == [1] * len(PAGES)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: b"No database." * 100, lambda data: data[:150_000] + b"x" * (len(data) - 150_000)],
)
def test_a_damaged_file_is_made_again(damage):
    from search.meaning import embedding, vectors

    add_pages(PAGES)
    embed()
    vectors.path().write_bytes(damage(vectors.path().read_bytes()))
    assert (found("garage"), UNFINISHED in search("garage").notice) == (["parking"], True)
    while embedding.embed_some():
        pass
    assert found("see a doctor", partial=True) == ["clinic"]
    assert Consumer.objects.filter(name__startswith="vectors").count() == 1


def test_another_model_has_the_vectors_made_again(embedded, settings, model_folder, tmp_path):
    add_pages(PAGES)
    embed()
    # The same weights, read off at the first token and not averaged.
    other = tmp_path / "other"
    (other / "1_Pooling").mkdir(parents=True)
    for file in model_folder.iterdir():
        if not file.is_dir():
            (other / file.name).symlink_to(file)
    (other / "1_Pooling/config.json").write_text(
        '{"word_embedding_dimension": 384, "pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}'
    )
    settings.WEBCRAWL_EMBEDDING_MODEL = str(other)
    assert (search("看医生").total, UNFINISHED in search("看医生").notice) == (0, True)
    embedded.clear()
    embed()
    assert set(embedded) >= set(PAGES.values())
    question = "校园诊所为生病的学生治疗，整夜都有医生值班"
    assert (found(question, partial=True)[0], search(question).notice) == ("clinic", "")


def test_a_process_leaves_alone_the_vectors_that_another_has_made_since():
    from search.meaning import vectors

    add_pages(PAGES)
    embed()
    with closing(sqlite3.connect(vectors.path(), isolation_level=None)) as file:
        file.execute("UPDATE state SET model = 'newer'")
    with pytest.raises(CommandError, match="Another process now makes the vectors, with the model “newer”"):
        embed()


def test_reindex_has_the_vectors_compared_with_the_pages():
    add_pages(PAGES)
    embed()
    Page.objects.filter(url__endswith="clinic").update(puredata="The swimming pool is heated.")
    call_command("reindex")
    embed()
    assert found("游泳", partial=True) == ["clinic"]


def test_a_folder_with_no_model_is_named_and_words_are_still_found(settings, tmp_path):
    settings.WEBCRAWL_EMBEDDING_MODEL = str(tmp_path)
    add_pages(PAGES)
    with pytest.raises(CommandError, match=f"WEBCRAWL_EMBEDDING_MODEL must name a model.*{tmp_path.name}"):
        embed()
    assert found("garage") == ["parking"]
