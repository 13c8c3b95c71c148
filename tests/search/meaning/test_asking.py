"""Searching by meaning, with a real model."""

from datetime import date

import pytest

from crawls.models import Page, Site
from search import results
from search.meaning import asking
from search.query.filters import Filters
from tests.support.crawling import add_pages, found, search
from tests.support.meaning import PAGES, embed
from tests.support.school import article

pytestmark = pytest.mark.usefixtures("with_model")


def test_other_words_and_other_languages_find_the_page_as_a_partial_match():
    add_pages(PAGES)
    embed()
    answers = {
        "see a doctor": "clinic",
        "where can I park my car": "parking",
        "学费怎么交": "tuition",
        "生病了去哪里看医生": "clinic",
        "breakfast and dinner": "canteen",
    }
    assert {query: found(query, partial=True)[0] for query in answers} == answers
    assert not any(search(query).whole or search(query).notice for query in answers)


def test_nonsense_and_what_no_page_is_about_find_nothing():
    add_pages(PAGES)
    embed()
    queries = ("asdfghjkl", "qwrtp zxcvb", "blorp snargle", "魍赑屃鼗", "volcanic eruptions on Io")
    assert {query: search(query).total for query in queries} == dict.fromkeys(queries, 0)


def test_a_whole_match_stays_before_what_is_only_meant():
    add_pages(PAGES | {"degree": "The degree of doctor takes four years of research in mathematics."})
    embed()
    assert [(item.url, item.partial) for item in search("doctor").items] == [
        ("http://docs.test/degree", False),
        ("http://docs.test/clinic", True),
    ]


def test_the_snippet_and_the_link_are_those_of_the_passage_that_matched(crawled):
    sections = "".join(f'<h2 id="{name}">Part {n}</h2><p>{text}</p>' for n, (name, text) in enumerate(PAGES.items()))
    crawled({"/guide": article("Guide", "Welcome to our school.") + sections})
    embed()
    result = search("停车场").items[0]
    assert "underground garage" in result.snippet.text
    assert "Tuition" not in result.snippet.text
    assert result.link.endswith("/guide#parking")


def test_a_page_that_is_found_by_its_words_opens_where_they_are(crawled):
    sections = '<h2 id="net">网络</h2><p>连接 Wi-Fi 即可。</p><h2 id="care">看病</h2><p>大夫在病房为病人治疗。</p>'
    others = {f"/n{n}": article(f"消息{n}", f"医院有{n}条消息。") for n in range(6)}
    crawled({"/faq": article("常见问题", "欢迎。") + sections} | others)
    embed()
    assert [item.link.partition("/faq")[2] for item in search("医院有wifi吗").items if "/faq" in item.url] == ["#net"]


def test_access_filters_and_exclusions_apply_before_the_cut(monkeypatch):
    monkeypatch.setattr(asking, "MOST_PASSAGES", 2)
    closer = {f"closer{n}": f"Doctors see patients in room {n}." for n in range(5)}
    hidden = add_pages(closer, site=Site.objects.create(name="hidden.test", start_urls=["http://hidden.test/"]))
    add_pages({"clinic": PAGES["clinic"]}, published=date(2026, 3, 1))
    embed()
    assert found("看医生", partial=True)[0].startswith("closer")

    visible = results.search("看医生", Site.objects.exclude(pk=hidden.pk))
    assert ([item.url for item in visible.items], visible.total) == (["http://docs.test/clinic"], 1)
    assert [choice.label for choice in visible.filters["site"]] == ["docs.test"]
    assert found("看医生", partial=True, filters=Filters(since=date(2026, 1, 1))) == ["clinic"]
    assert found("看医生", partial=True, filters=Filters(until=date(2026, 1, 1))) == []
    for query in ("看医生 -room", '看医生 "all night"', "看医生 site:docs.test"):
        assert found(query, partial=True) == ["clinic"], query


def test_a_phrase_alone_is_not_searched_by_meaning():
    add_pages(PAGES)
    embed()
    assert search('"see a doctor"').total == 0


def test_a_deleted_page_is_not_shown_while_its_vectors_are_still_there():
    add_pages(PAGES)
    embed()
    Page.objects.filter(url__endswith="clinic").delete()
    assert "clinic" not in found("see a doctor", partial=True)


def test_a_typo_is_still_mended():
    add_pages(PAGES)
    embed()
    answer = search("undergruond")
    assert (answer.is_corrected, answer.suggestion) == (True, "underground")


def test_one_long_page_does_not_take_every_place(monkeypatch):
    monkeypatch.setattr(asking, "MOST_PASSAGES", 8)
    add_pages({"long": "Doctors see patients here. " * 200, "clinic": PAGES["clinic"]})
    embed()
    assert found("看医生", partial=True) == ["long", "clinic"]


def test_words_are_still_found_when_the_vectors_cannot_be_read(monkeypatch):
    import apsw

    def fail(*arguments):
        raise apsw.IOError("disk I/O error")

    add_pages(PAGES)
    embed()
    monkeypatch.setattr("search.meaning.vectors.Vectors.nearest", fail)
    assert (found("garage"), "not available" in search("garage").notice) == (["parking"], True)
