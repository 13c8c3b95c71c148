"""The site form and the list of sites."""

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crawls.models import Crawl, Site
from tests.support.crawling import crawl, start
from tests.support.server import Reply, page

pytestmark = pytest.mark.usefixtures("db", "admin")


def soup(response):
    return BeautifulSoup(response.text, "lxml")


def options_of(site):
    return f"/sites/{site.pk}/options/"


def test_the_form_marks_what_differs_from_the_default_and_which_secrets_are_saved(client):
    site = start("http://a.test/", timeout=7, auth="li:oolong").site
    response = client.get(options_of(site))
    notes = {
        each.select_one("[name]")["name"]: each.select_one(".saved").text for each in soup(response).select(".changed")
    }
    assert notes.keys() == {"timeout", "auth"}
    assert (notes["timeout"].startswith("Changed from"), notes["auth"].startswith("Saved")) == (True, True)
    assert "oolong" not in response.text


def test_after_an_error_what_was_typed_is_kept_and_the_field_has_the_focus(client):
    shown = soup(client.post("/crawls/new/", {"url": "a.test", "name": "图书馆", "timeout": "soon", "deny": "print"}))
    assert [each["name"] for each in shown.select("[autofocus]")] == ["timeout"]
    assert (shown.select_one("#id_name")["value"], shown.select_one("#id_deny").text.strip()) == ("图书馆", "print")
    assert shown.select_one("details").has_attr("open")


def test_only_save_and_crawl_starts_a_crawl(client):
    client.post("/crawls/new/", {"url": "a.test", "save": ""})
    client.post(options_of(Site.objects.get()), {"url": "a.test", "depth": 4, "save": ""})
    assert (Site.objects.get().saved_options["depth"], Crawl.objects.count()) == (4, 0)
    client.post(options_of(Site.objects.get()), {"url": "a.test", "depth": 4})
    assert Crawl.objects.count() == 1


def test_the_list_shows_which_sites_need_attention_until_they_are_mended(client, serve):
    crawl(serve({"/": page("fine", "/a"), "/a": page("a")}).url)
    down = serve({"/": Reply(status=500)})
    crawl(down.url, retries=0)
    Site.objects.create(name="idle", start_urls=["http://idle.test/"])

    def problems():
        return sorted(each.text for each in soup(client.get("/sites/?attention=1")).select("td.url .state"))

    assert problems() == ["Never crawled", "The last crawl failed"]
    down.routes = {"/": page("back", "/a"), "/a": page("a")}
    crawl(down.url, retries=0)
    assert problems() == ["Never crawled"]


def test_500_sites_are_paged_and_found_by_name_with_no_more_queries_than_5(client):
    def queries_with(numbers):
        for number in numbers:
            site = Site.objects.create(name=f"school {number}", start_urls=[f"http://s{number}.test/"])
            site.crawls.create(state=Crawl.State.FINISHED)
        with CaptureQueriesContext(connection) as asked:
            client.get("/sites/")
        return len(asked)

    assert queries_with(range(5)) + 1 >= queries_with(range(5, 500))
    assert len(soup(client.get("/sites/")).select("tbody tr")) <= 100
    assert [each.text for each in soup(client.get("/sites/?find=S499.test")).select("td.url a")] == ["school 499"]
