from dataclasses import replace

import pytest

from crawls.models import Page
from search.backends.plans import ordering
from search.query import syntax
from search.query.filters import Filters
from tests.support.crawling import add_pages, found, search

FILLER = " and some other plain words" * 3


@pytest.mark.parametrize(
    ("query", "better", "worse"),
    [
        ("running", "running" + FILLER, "runs" + FILLER),
        ("tea", {"title": "Tea", "puredata": "tea" + FILLER}, {"title": "Cups", "puredata": "tea" + FILLER}),
        ("tea", {"headings": "tea", "puredata": "tea" + FILLER}, "tea" + FILLER),
        ("tea", "tea" + FILLER, {"puredata": "tea tea\n" + FILLER, "menus": [[0, 8]]}),
        ("green tea", "green tea" + FILLER, f"green{FILLER} tea"),
        ("green tea", "green mint tea" + FILLER, f"green mint{FILLER} tea"),
        ("插入 表格", "插入表格，说明文字", "表格说明，插入文字"),
    ],
    ids=["exact form", "title", "heading", "content over menu", "phrase", "nearness", "chinese phrase"],
)
def test_the_better_page_comes_first(db, query, better, worse):
    add_pages({"worse": worse, "better": better, "worse-too": worse, "x": "nothing", "y": "running"})
    assert [name for name in found(query) if name != "y"][0] == "better"


def test_articles_come_before_listings_and_those_before_matches_outside_the_article(db):
    def with_article(article, rest="", **more):
        return {"headline": "News", "article": article, "puredata": f"{rest}\n{article}", "article_recipe": 1} | more

    add_pages(
        {
            "sidebar": with_article("cups", rest="tea tea tea", title="tea"),
            "listing": with_article("tea tea tea", listing=True),
            "article": with_article("tea" + FILLER * 9),
        }
    )
    assert found("tea") == ["article", "listing", "sidebar"]
    assert [found("tea", limit=1, offset=offset) for offset in (1, 2)] == [["listing"], ["sidebar"]]
    folded = search("tea", fold=True)
    assert (len(folded.items), folded.folded_outside_article, folded.total) == (2, 1, 3)


@pytest.mark.parametrize("query", ["green tea", "绿茶 乌龙"])
def test_of_very_many_matches_the_promising_are_scored_in_full_and_each_is_listed_once(monkeypatch, query):
    one, other = query.split()
    apart = f"{one}{FILLER} {other}"
    often = {"together": f"{query}, {query}{FILLER}", "apart": f"{one}, {one}, {one}{FILLER} {other}, {other}, {other}"}
    add_pages({f"plain{number}": apart for number in range(9)} | often | {"named": {"title": query, "puredata": apart}})
    monkeypatch.setattr("search.reranking.WINDOW", 1)
    in_full = found(query, limit=20)
    monkeypatch.setattr(ordering, "VERY_MANY", 12)
    monkeypatch.setattr(ordering, "SCORED_IN_FULL", 4)
    listed = [name for offset in range(0, 12, 3) for name in found(query, limit=3, offset=offset)]
    assert (sorted(listed), search(query).total) == (sorted(in_full), 12)
    assert listed[:3] == in_full[:3]
    assert listed.index("together") < listed.index("apart")


def test_very_many_whole_matches_leave_no_room_for_partial_ones(monkeypatch):
    add_pages({"a": "green tea", "b": "tea, green", "partial": "green", "x": "cups"})
    assert search("green tea").total == 3
    monkeypatch.setattr(ordering, "VERY_MANY", 2)
    assert found("green tea") == ["a", "b"]


def test_of_very_many_matches_a_synonym_of_two_words_does_not_hide_how_often_a_page_has_the_word(backend, monkeypatch):
    plain = {f"plain{number}": "dorm" + FILLER for number in range(6)}
    add_pages(plain | {"best": "dorm, dorm, dorm" + FILLER, "other": "residence hall" + FILLER})
    monkeypatch.setattr(ordering, "VERY_MANY", 5)
    monkeypatch.setattr(ordering, "SCORED_IN_FULL", 2)
    query = replace(syntax.parse("dorm"), synonyms={("dorm",): [("residence", "hall")]})
    best = Page.objects.get(url__endswith="best")
    assert backend.find(query, [best.site_id], Filters(), False, 0, 1).ids == [best.pk]
