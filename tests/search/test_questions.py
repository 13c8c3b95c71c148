"""Queries as visitors type them, against pages that a crawl has read."""

import pytest

from crawls.models import Site
from search.backends import partial_matches
from search.explaining import explain
from search.query.filters import Filters
from tests.support.crawling import add_pages, found, search
from tests.support.school import SCHOOL, article, first, paths

pytestmark = pytest.mark.usefixtures("db")


def test_a_question_finds_its_answer(crawled):
    crawled(SCHOOL)
    answers = {
        "什么时候放寒假": "/holiday/2027",
        "请问寒假是什么时候？": "/holiday/2027",
        "绿茶怎么泡": "/tea",
        "如何冲泡绿茶呢": "/tea",
        "图书馆几点关门": "/library",
        "图书馆 在哪里": "/library",
        "How do I reset my password?": "/password",
        "can I reset a forgotten password": "/password",
        "what's the library's closing time": "/library-en",
    }
    assert {query: first(query) for query in answers} == answers


def test_the_words_that_frame_a_question_cost_nothing():
    add_pages({"answer": "Reset the password here.", "chatter": "How do I know what I do? How do I?", "x": "tea"})
    results = search("how do I reset my password")
    assert ([item.partial for item in results.items], results.total) == ([False], 1)
    assert explain("docs.test/answer", Site.objects.all(), "how do I reset my password").lacks == []
    assert search("how do I zzzzqq").total == 0


@pytest.mark.parametrize("query", ["can bus", "WHO report", "the who", "do while"])
def test_outside_of_a_question_every_word_counts(query):
    add_pages({"all": query, "last": query.split()[-1]})
    assert found(query) == ["all"]


def test_a_query_with_one_telling_word_on_some_page_is_never_empty():
    add_pages({"a": "oolong 乌龙茶 the", "menu": {"puredata": "sitemap\ntext", "menus": [[0, 8]]}})
    for query in ("xq1 xq2 xq3 xq4 xq5 oolong", "今年新上市的乌龙产地很远", '"oolong" xq1'):
        assert found(query, partial=True) == ["a"], query
    assert found("xq1 xq2 sitemap", partial=True) == ["menu"]
    assert search("the xq1").total == 0


def test_weak_partial_matches_do_not_flood_a_good_result_or_its_count():
    others = {f"tea{n}": "绿茶 冲泡" for n in range(80)} | {f"c{n}": "Vitamin C" for n in range(80)}
    add_pages(others | {"both": "C++ 茶"})
    results = search("C++ 茶")
    assert (results.total, sum(choice.pages for choice in results.filters["type"])) == (1, 1)


def test_many_equal_partial_matches_are_cut_to_the_best(monkeypatch):
    monkeypatch.setattr(partial_matches, "MOST_COMPARED", 8)
    monkeypatch.setattr(partial_matches, "MOST", 3)
    add_pages({f"p{n}": "oolong and more" for n in range(12)} | {"best": {"title": "Oolong", "puredata": "oolong"}})
    assert (search("oolong xq1").total, first("oolong xq1")) == (3, "/best")


def test_a_filter_applies_before_partial_matches_are_cut():
    add_pages({f"p{n}": "oolong tea" for n in range(40)}, language="en")
    add_pages({"weak": "tea"}, language="zh")
    results = search("oolong tea", filters=Filters(language="zh"))
    assert (paths(results), {each.value: each.pages for each in results.filters["language"]}) == (
        ["/weak"],
        {"en": 40, "zh": 1},
    )


def test_a_page_that_answers_a_sentence_beats_one_that_has_its_words_by_chance():
    filler = " Nothing of note happened here." * 300
    add_pages(
        {
            "chance": filler.join(["", " quickly", " sort", " dictionary", " value", ""]),
            "answer": {"title": "Sort a dictionary by value", "puredata": "Sort a dictionary by value with a key."},
        }
        | {f"other{n}": "quickly" for n in range(5)}
    )
    items = search("how do I quickly sort a dictionary by value").items
    assert [(item.url[17:], item.partial) for item in items[:2]] == [("answer", True), ("chance", False)]


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("wifi", "Wi-Fi"),
        ("Wi-Fi", "WiFi"),
        ("wifi", "Wi\u2011Fi-enabled"),
        ("wifi", "连接Wi-Fi的方法"),
        ("nodejs", "Node.js"),
        ("usa", "U.S.A."),
        ("obrien", "O’Brien"),
        ("tcpip", "TCP/IP"),
        ("covid19", "COVID-19"),
        ("e-mail", "email"),
    ],
)
def test_punctuation_inside_a_word_is_optional(typed, written):
    add_pages({"a": f"About {written} here", "other": "wi and fi"})
    [result] = search(typed).items[:1]
    assert (found(typed), bool(result.snippet.spans)) == (["a"], True)


def test_punctuation_counts_in_numbers_and_phrases():
    add_pages({"a": "version 1.5 of Wi-Fi"})
    assert found("15") == found('"wifi"') == []


def test_an_exclusion_looks_only_at_the_article(crawled):
    menu = '<nav><a href="/faq">FAQ</a> <a href="/">Home</a></nav>'
    crawled(
        {
            "/guide": f"{menu}<h1>Guide</h1><p>A rewrite rule changes the address that was asked for.</p>",
            "/faq": f"{menu}<h1>FAQ</h1><p>Why does my rewrite rule not work as it did before?</p>",
        }
    )
    assert paths(search("rewrite -faq")) == ["/guide"]
    excluded = [explain(item.url, Site.objects.all(), "rewrite -faq").excluded for item in search("rewrite").items]
    assert sorted(excluded) == [[], ["faq"]]


def test_a_hidden_site_has_no_bearing_on_which_pages_are_found(client):
    public = Site.objects.create(name="open.test", start_urls=[], access="public")
    add_pages({f"p{n}": "green" for n in range(40)} | {"both": "green oolong", "one": "oolong"}, public)
    before = client.get("/api/search?q=green+oolong").json()
    add_pages({f"p{n}": "oolong" for n in range(200)}, Site.objects.create(name="hidden.test", start_urls=[]))
    assert client.get("/api/search?q=green+oolong").json() == before


def test_punctuation_that_changes_a_word_is_not_optional():
    add_pages({"jack": "a 3.5mm jack", "film": "a 35mm film", "tea": "she’ll bring tea", "us": "ask us for a visa"})
    add_pages({"bash": "a shell"})
    assert [found(query) for query in ("3.5mm", "35mm", "shell", "she'll")] == [["jack"], ["film"], ["bash"], ["tea"]]
    assert [found(query) for query in ("jack -35mm", "tea -shell", "visa -U.S.")] == [["jack"], ["tea"], ["us"]]


def test_a_headline_in_quotes_leaves_the_phrase_exact():
    add_pages({"poem": {"title": "“green tea”", "puredata": "A poem"}, "apart": "tea that is green"})
    assert [item.url for item in search("“green tea”").items] == ["http://docs.test/poem"]


def test_chinese_without_spaces_finds_the_pages_that_have_all_its_words():
    bulletins = {f"b{n}": {"title": "简报 - 人民医院", "headline": "简报", "puredata": "本期简报"} for n in range(40)}
    add_pages(bulletins | {"home": "医院简介，简报", "other": "医院食堂"})
    for query in ("医院简报", "医院的简报", "医院简报在哪里"):
        assert set(found(query, partial=True)) >= bulletins.keys(), query


def test_the_name_of_the_site_does_not_outweigh_what_is_asked(crawled):
    texts = {f"/n{n}": (f"第{n}期简报", f"本期有{n}条消息。") for n in range(12)}
    texts |= {"/about": ("人民医院简介", "人民医院建于一九五零年。"), "/faq": ("常见问题", "退号请在公众号办理。")}
    crawled({path: article(name, text, title=f"{name} - 人民医院") for path, (name, text) in texts.items()})
    assert first("人民医院怎么退号") == "/faq"
