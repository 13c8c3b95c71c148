"""Whatever is typed, and however large the pages and sites are, the work is bounded."""

import os
import random
import string
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crawls.models import Crawl, Host, Page, Site, Visit
from crawls.web import urls
from crawls.web.outcomes import Outcome
from crawls.web.sandbox import pool
from search import matches, sections, suggestions, views
from search.backends.tantivy import wildcards
from search.explaining import explain
from search.models import IndexState
from search.present import highlight, saved_copy, snippets
from search.query import cost
from tests.support.crawling import add_pages, found, search, start, update_index

pytestmark = pytest.mark.usefixtures("db")

TOO_COSTLY = {
    "one long wildcard": "*" + "a" * 483 + "*",
    "one long prefix": "é" * 499 + "*",
    "leading wildcards": " ".join(f"*{a}{b}*" for a in "abcdefghij" for b in "abcdefghij"),
    "prefixes": " ".join(f"{letter}*" for letter in string.ascii_lowercase),
    "alternatives": " OR ".join(f"title:*{letter}" for letter in string.ascii_lowercase),
    "exclusions": "tea " + " ".join(f"-*{letter}" for letter in string.ascii_lowercase),
}


@pytest.fixture
def site():
    return Site.objects.create(name="a.test", start_urls=["http://a.test/"], access="public")


@pytest.fixture
def folded(monkeypatch):
    """The lengths of the texts that are searched for words to mark."""
    lengths, real = [], highlight.Folded
    for module in (highlight, sections):
        monkeypatch.setattr(module, "Folded", lambda text: lengths.append(len(text)) or real(text))
    return lengths


def test_a_prefix_of_20000_numbers_finds_exactly_its_pages_and_harms_nothing(site, client):
    numbers = " ".join(f"SKU-10{number:05} {number:05}77-kit" for number in range(20_000))
    add_pages({"all": {"title": numbers, "puredata": numbers}, "bare": "SKU-10", "apart": "SKU-2 costs 100"}, site)
    live = IndexState.read().live
    assert sorted(found("SKU-10*")) == ["all", "bare"]
    assert found("sku -SKU-10*") == ["apart"]
    assert client.get("/suggest?q=SKU-10").json()[1] == [numbers]
    assert explain("a.test/apart", Site.objects.all(), "SKU-10*").lacks == ["SKU-10*"]
    update_index()
    assert IndexState.read().live == live


def test_an_open_start_that_fits_too_many_words_gets_a_message(site):
    add_pages({"all": " ".join(f"{number}777-kit" for number in range(20_000))}, site)
    assert "too costly" in search("*777-kit").notice
    assert found("*9777-kit") == ["all"]


@pytest.mark.parametrize("query", TOO_COSTLY.values(), ids=TOO_COSTLY)
def test_a_costly_query_is_refused_everywhere_before_it_reaches_the_index(site, client, admin, query):
    add_pages({"a": "tea"}, site)
    live = IndexState.read().live
    with CaptureQueriesContext(connection) as asked:
        page, answer = client.get("/", {"q": query}), client.get("/api/search", {"q": query})
    assert not any("indexstate" in each["sql"] for each in asked)
    assert (page.status_code, answer.status_code) == (400, 400)
    said = answer.json()["error"]
    assert "with a *" in said
    assert said in page.text
    with pytest.raises(CommandError, match=r"with a \*"):
        call_command("search", query)
    assert search(query).notice == said
    assert said in client.get("/explain/", {"url": "a.test/a", "q": query}).text
    assert said in client.get("/admin/crawls/page/", {"q": query}).text
    assert client.get("/suggest", {"q": query}).json()[1] == []
    assert IndexState.read().live == live


def test_queries_at_the_limits_are_answered(site):
    longest = ["a" * cost.LONGEST_WILDCARD, "жд" * (cost.LONGEST_WILDCARD // 2), "𐐨𐐩" * (cost.LONGEST_WILDCARD // 2)]
    add_pages({"a": " ".join([*longest, "one two three four five"])}, site)
    assert found(" ".join(f"*{word}*" for word in longest) + " on* tw* th* fo* fi*") == ["a"]


def test_a_query_that_runs_out_of_time_says_so_everywhere(site, client, monkeypatch):
    add_pages({"a": "tea"}, site)
    monkeypatch.setattr(cost, "MOST_SECONDS", 0)
    assert "too costly" in client.get("/?q=tea").text
    assert "too costly" in client.get("/api/search?q=tea").json()["notice"]
    for flags in ([], ["--json"], ["--format", "jsonl"]):
        with pytest.raises(CommandError, match="too costly"):
            call_command("search", "tea", *flags)


def test_a_wildcard_that_fits_too_many_pages_gets_a_message(site, monkeypatch):
    add_pages({"a": "tea", "b": "sea", "c": "pea"}, site)
    monkeypatch.setattr(wildcards, "MOST_PAGES", 2)
    assert ("too costly" in search("*ea").notice, found("*tea")) == (True, ["a"])


def test_no_long_query_costs_the_index(site):
    add_pages({"a": "tea 图书馆 a-b"}, site)
    live, rng = IndexState.read().live, random.Random(3)
    pieces = ["*", "-", " ", '"', " OR ", "title:", "site:a.test/", "a", "图", "ﷺ", "𐐨", "c++", "10"]
    for _ in range(150):
        query = "".join(rng.choice(pieces) * rng.choice([1, 1, 1, 3, 90]) for _ in range(rng.randint(2, 12)))[:500]
        assert "checked" not in search(query).notice, query
    update_index()
    assert IndexState.read().live == live


def test_snippets_read_a_bounded_amount_and_first_where_it_is_needed(site, folded, monkeypatch):
    monkeypatch.setattr(matches, "MOST_CHARS", 100_000)
    filler = "filler " * 10_000
    add_pages({f"early{n}": "tea tea " + filler for n in range(20)} | {"late": filler + "tea"}, site)
    items = search("tea").items
    assert [bool(item.snippet.spans) for item in items] == [True] * 21
    assert sum(folded) < 2 * 2.3 * matches.MOST_CHARS


def test_snippets_that_run_out_of_time_come_from_the_first_lines(site, folded, monkeypatch):
    add_pages({"a": "tea " * 10_000}, site)
    monkeypatch.setattr(snippets, "MOST_SECONDS", 0)
    monkeypatch.setattr(matches, "MOST_SECONDS", 0)
    assert search("tea").items[0].snippet.text.startswith("tea tea")
    assert max(folded) == 1000


def test_spelling_knows_the_end_of_a_long_page_and_stops_in_time(site, monkeypatch):
    add_pages({"a": "vacuum " + "x " * 200_000 + "oolong"}, site)
    assert (search("vaccum").suggestion, search("oolang").suggestion) == ("vacuum", "oolong")
    monkeypatch.setattr(suggestions, "MOST_SECONDS", 0)
    assert search("vaccum").suggestion == ""


def test_a_very_large_saved_copy_is_plain_text_in_parts_with_a_bounded_number_of_marks(site, client, monkeypatch):
    monkeypatch.setattr(views, "LONGEST_COPY", 40_000)
    text = "tea " * 15_000 + "finis"
    add_pages({"a": {"html": f"<p>{text}", "puredata": text}}, site)
    first, second = (client.get(f"/pages/{Page.objects.get().pk}/?q=tea&page={n}").text for n in (1, 2))
    assert (first.count("<mark"), "finis" in first, "finis" in second) == (saved_copy.MOST_MARKS, False, True)
    assert "?q=tea&amp;page=2" in first


def test_saved_copies_leave_a_child_to_other_work_and_do_not_queue_for_long(site, client, tmp_path):
    add_pages({"a": {"html": "<h3>tea</h3>", "puredata": "tea"}}, site)
    path, spare = f"/pages/{Page.objects.get().pk}/", len(pool._all) - 1
    pipes = [tmp_path / str(number) for number in range(spare)]
    with ThreadPoolExecutor(spare) as threads, ExitStack() as stack:
        for pipe in pipes:
            os.mkfifo(pipe)
            threads.submit(pool.Limits().run_if_spare, Path.read_text, pipe)
            # This returns once a child has begun to read, and the child reads until it is closed.
            stack.enter_context(pipe.open("w"))
        assert 'class="plain">tea' in client.get(path).text
        assert pool.Limits().run(str.upper, "tea") == "TEA"
    assert "<h3>tea</h3>" in client.get(path).text


def test_explaining_takes_no_more_queries_for_500_sites_than_for_5():
    shared = "http://elsewhere.test/"

    def add_sites(numbers):
        for number in numbers:
            site = Site.objects.create(
                name=f"s{number}", start_urls=[f"http://a.test/{number}/"], saved_options={"scope": "folder"}
            )
            crawl = Crawl.objects.create(site=site, moved_to=[f"http://www.b.test/{number}/"])
            Visit.objects.create(crawl=crawl, key=urls.request_key(shared), url=shared, depth=1, outcome="out_of_scope")

    def answers():
        typed = ["a.test/3/x", "a.test/x", "www.b.test/4/x", shared, "nowhere.test"]
        with CaptureQueriesContext(connection) as asked:
            explained = [explain(each, Site.objects.all()) for each in typed]
        return [(each.outcome, each.site and each.site.name) for each in explained], len(asked)

    add_sites(range(5))
    with_few = answers()
    assert with_few[0] == [
        ("not_linked", "s3"),
        ("out_of_scope", "s0"),
        ("not_linked", "s4"),
        ("out_of_scope", "s0"),
        ("no_site", None),
    ]
    add_sites(range(5, 500))
    assert answers() == with_few


def test_explaining_prefers_the_site_that_has_the_page_by_its_own_key_and_either_scheme(site):
    options = {"ignore_param": ["Ref"], "scope": "domain"}
    add_pages({"a": "tea"}, Site.objects.create(name="b.a.test", start_urls=[], saved_options=options))
    Site.objects.create(name="wide", start_urls=["http://www.example.com/"], saved_options=options)
    assert explain("https://b.a.test/a?ref=1", Site.objects.all()).page == Page.objects.get()
    assert explain("news.example.com/a", Site.objects.all()).site.name == "wide"


def test_a_huge_robots_file_costs_an_explanation_only_its_line_number():
    start("http://a.test/", trusted=False).visits.update(outcome=Outcome.ROBOTS, reason="Seen.")
    rules = "User-agent: other\n" + "Disallow: /\n" * 40_000 + "User-agent: *\nDisallow: /"
    Host.objects.update(robots_txt=rules)
    assert "Seen." in explain("a.test", Site.objects.all()).message
