import csv
import re
import unicodedata
from datetime import date, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crawls.models import Page, Site
from search.models import LoggedQuery, Portal
from search.query_log import keeping
from tests.support.crawling import add_pages


@pytest.fixture(autouse=True)
def pages(staff):
    add_pages({"a": "green tea", "b": "black tea"})


def table(client, name):
    rows = csv.reader(client.get(f"/portal/queries/?table={name}&format=csv").getvalue().decode().splitlines()[1:])
    return {unicodedata.normalize("NFKC", query).lower(): list(map(int, counts)) for query, *counts in rows}


def test_the_report_has_what_was_frequent_failed_and_not_opened(client):
    for typed in ("Tea", "tea ", "ＴＥＡ", "black", "=coffee", "green coffee"):
        ticket = re.search('data-ticket="(.*?)"', client.get("/", {"q": typed}, HTTP_USER_AGENT=ascii(typed)).text)[1]
        for _ in range(2 if typed == "black" else 0):
            client.post("/opened", {"ticket": ticket, "page": Page.objects.latest("pk").pk})
    for uncounted in (
        "/?q=tea&page=2",
        "/?q=tea&type=pdf",
        "/?q=tea&collection=none",
        "/api/search?q=te&prefix=true",
        "/suggest?q=te",
    ):
        client.get(uncounted)
    client.post("/opened", {"ticket": "forged", "page": 1})
    assert table(client, "nothing") == {"'=coffee": [1, 1, 0, 0], "green coffee": [1, 1, 0, 0]}
    assert table(client, "unopened") == {"tea": [3, 0, 3, 0]}
    assert table(client, "frequent")["black"] == [1, 0, 0, 1]
    assert "docs.test/b" in client.get("/portal/queries/").text
    Site.objects.update(access="groups")
    assert "docs.test/b" not in client.get("/portal/queries/").text


def test_a_search_itself_writes_nothing_and_what_was_typed_counts_once_it_is_meant(client):
    with CaptureQueriesContext(connection) as queries:
        client.get("/?q=tea")
        ticket = client.get("/api/search?q=gre&prefix=true")["Webcrawl-Ticket"]
    assert [each for each in queries if not each["sql"].startswith("SELECT")] == []
    for _ in range(2):
        client.post("/opened", {"ticket": ticket})
    assert table(client, "frequent") == {"tea": [1, 0, 1, 0], "gre": [1, 0, 1, 0]}


def test_the_log_is_pruned_emptied_and_turned_off(client, settings):
    for typed in ("old", "new"):
        client.get("/", {"q": typed})
    keeping.write_waiting()
    LoggedQuery.objects.filter(text="old").update(day=date.today() - timedelta(days=92))
    keeping.prune()
    assert LoggedQuery.objects.get().text == "new"
    client.post("/portal/queries/")
    Portal.objects.update_or_create(pk=1, defaults={"keeps_log": False})
    client.get("/?q=tea")
    assert table(client, "frequent") == {}


def test_tabs_pages_and_reloads_are_one_search_and_the_reports_own_links_are_none(client, api):
    empty = Site.objects.create(name="empty.test", start_urls=["http://empty.test/"])
    api("post", "collections", name="Empty", sites=[empty.pk])
    for more in ("&collection=Empty", "", "", "&order=date", "&all=", "&type=html"):
        shown = client.get(f"/?q=green{more}").text
    ticket = re.search('data-ticket="(.*?)"', shown)[1]
    for page in Page.objects.all():
        client.post("/opened", {"ticket": ticket, "page": page.pk})
    client.get("/?q=coffee", headers={"Referer": "http://testserver/portal/queries/?days=7"})
    assert table(client, "frequent") == {"green": [1, 0, 0, 1]}
    assert "docs.test/b" not in client.get("/portal/queries/").text
