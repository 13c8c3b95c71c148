"""The explanation names the true cause."""

from datetime import date

import pytest

from crawls import control
from crawls.models import Page, Site
from search.explaining import explain
from search.models import HiddenPage
from tests.support.crawling import add_pages, crawl, finish, found, stored
from tests.support.server import page

pytestmark = pytest.mark.usefixtures("db")


def why(url, words="", **asked):
    return explain(url, Site.objects.all(), words, asked)


def test_an_excluded_word_is_not_a_lacking_one():
    add_pages({"a": "green tea"})
    said = why("docs.test/a", "tea -green cups")
    assert (said.excluded, said.lacks) == (["green"], ["cups"])
    assert "excludes: green" in said.message


@pytest.mark.parametrize(
    ("asked", "names"),
    [
        ({"language": "zh"}, ["language"]),
        ({"type": "pdf", "until": "2019-01-01"}, ["type", "until"]),
        ({"period": "week"}, ["period"]),
        ({"language": "en", "since": "2019-01-01"}, []),
    ],
)
def test_it_names_the_filters_that_hide_the_page(asked, names):
    add_pages({"a": "green tea"}, language="en", published=date(2020, 5, 1))
    said = why("docs.test/a", "tea", **asked)
    assert (said.filtered_by, said.rank) == (names, None if names else 1)


def test_a_low_page_has_its_rank_and_what_speaks_for_the_first():
    add_pages({"a": {"puredata": "All about it.", "title": "Oolong"}, "b": "We sell oolong and other things."})
    said = why("docs.test/b", "oolong")
    assert (found("oolong"), said.rank) == (["a", "b"], 2)
    assert "“Oolong”, has more of the query in its headline" in said.message


def test_a_hidden_page_is_stored_but_not_searchable():
    site = add_pages({"a": "tea"})
    HiddenPage.objects.create(site=site, page_key=Page.objects.get().key, url="http://docs.test/a")
    assert (why("docs.test/a").outcome, why("docs.test/a").is_searchable) == ("hidden", False)


@pytest.mark.parametrize("typed", ["docs.test/slash", "https://docs.test/slash/", "https://www.docs.test/slash"])
def test_another_slash_scheme_or_www_finds_the_stored_page(typed):
    add_pages({"slash/": "tea"})
    assert why(typed).page.url == "http://docs.test/slash/"


def test_a_duplicate_whose_twin_was_deleted(serve):
    site = serve({"/": page("home", "/a"), "/a": page("a", "/b"), "/b": page("a", "/b")})
    crawl(site.url)
    assert why(site.url + "b").leads_to == site.url + "a"
    stored()["/a"].delete()
    assert "no longer stored" in why(site.url + "b").message


def test_a_page_that_only_a_nofollow_page_links_to(serve):
    site = serve({"/": page("home", "/a"), "/a": page("a", "/b", head='<meta name="robots" content="nofollow">')})
    crawl(site.url)
    said = why(site.url + "b")
    assert ("says nofollow" in said.message, said.path) == (True, [site.url, site.url + "a", site.url + "b"])


def test_the_link_of_a_page_that_was_fetched_alone_still_needs_its_depth(serve):
    site = serve({"/": page("home", "/a"), "/a": page("a", "/b"), "/b": page("b", "/c"), "/c": page("c")})
    finish(control.fetch_now(crawl(site.url, depth=1).site, site.url + "b"))
    assert (why(site.url + "c").outcome, "need depth 3" in why(site.url + "c").message) == ("too_deep", True)


def test_a_refusal_by_robots_txt_is_not_put_down_to_speed(serve):
    site = serve({"/": page("home", "/a"), "/robots.txt": "User-agent: *\nDisallow: /a"})
    message = crawl(site.url).message
    assert ("robots.txt" in message, "delay" in message) == (True, False)
