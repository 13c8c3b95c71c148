"""Search as you type, and suggestions."""

import json

import pytest
from django.core.management import call_command

from tests.support.crawling import add_pages, found, search
from tests.support.school import SCHOOL, article, first

pytestmark = pytest.mark.usefixtures("admin", "backend")


def suggested(client, typed):
    return client.get("/suggest", {"q": typed}).json()[1]


def test_with_prefix_the_last_word_may_be_unfinished(crawled, client):
    crawled(SCHOOL)
    cases = {
        "middlew": "/middleware",
        "select_rel": "/queries",
        "database sch": "/migrations",
        "migration": "/migrations",
        "how do I reset a pass": "/password",
        "图书": "/library",
        "title:middle": "/middleware",
    }
    for typed, path in cases.items():
        answer = client.get("/api/search", {"q": typed, "prefix": "true"}).json()
        result = answer["results"][0]
        assert (result["url"].endswith(path), result["partial"], "corrected" in answer) == (True, False, False), typed
    assert search("middlew", prefix=True).items[0].title.pieces() == [("Middleware", True)]
    assert first("tushug", prefix=True) == "/library"


def test_only_a_last_word_that_is_not_closed_is_unfinished(client, capsysbinary):
    add_pages({"a": "green teapot"})
    assert found("green te", prefix=True) == ["a"]
    for typed in ("gre teapot", '"green te"', "te -black", "te!"):
        assert found(typed, prefix=True) == [], typed
    assert found("green -te", prefix=True) == ["a"]
    assert client.get("/api/search", {"q": "te ", "prefix": "true"}).json()["total"] == 0
    call_command("search", "te", "--prefix", "--json")
    assert json.loads(capsysbinary.readouterr().out)["total"] == 1


def test_suggestions_offer_headlines_headings_and_phrases(crawled, client):
    sections = '<h2 id="a">2.1. Squashing migrations</h2><p>Many of them can be made into a single one.</p>'
    crawled(SCHOOL | {"/guide": article("Guide", "A model has a schema, which the database keeps.") + sections})
    assert suggested(client, "middlew") == ["Middleware"]
    assert suggested(client, "migr")[:2] == ["Migrations", "Squashing migrations"]
    assert suggested(client, "select_rel") == ["select_related"]
    assert suggested(client, "database sch") == ["database schema"]
    assert suggested(client, "tushug") == suggested(client, "tsg") == ["图书馆", "图书馆开放时间"]
    assert first("Squashing migrations") == "/guide"


@pytest.mark.parametrize(
    "headline",
    [
        "The tar -xzf command",
        "The tar OR zip question",
        'The tar "z" flag',
        "The tar site: a history",
        "The tar * glob",
    ],
)
def test_choosing_a_suggested_headline_finds_its_page(crawled, client, headline):
    rival = article("Archives", "The tar command, the zip question and the z flag: a history of the glob. " * 5)
    crawled({"/page": article(headline, "Unpack it with xzf."), "/rival": rival})
    assert suggested(client, "The tar") == [headline]
    assert (first(headline), search(headline).items[0].partial) == ("/page", False)
    assert first("tar -xzf") == "/rival"


def test_an_unfinished_word_needs_no_punctuation(db):
    add_pages({"net": "Free Wi-Fi with an e-mail address", "other": "It will rain."})
    assert [found(begun, prefix=True) for begun in ("wif", "emai")] == [["net"], ["net"]]


def test_the_newest_of_a_yearly_notice_is_suggested_first(crawled, client):
    crawled(SCHOOL)
    years = [int(headline.strip("关于")[:4]) for headline in suggested(client, "寒假放假通知")]
    assert years == [2026, 2024, 2022, 2020]
