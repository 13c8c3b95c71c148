import itertools
import re

import pytest
from django.contrib.auth.models import User
from django.urls import URLResolver, get_resolver

from crawls.models import Site
from tests.support.crawling import add_pages
from webcrawl import throttle
from webcrawl.api.base import api
from webcrawl.models import Token

pytestmark = pytest.mark.usefixtures("db")

# What keeps the work of each route that a stranger can use within bounds. A new one must be added here, with tests.
BOUNDS = {
    "/": "the limits of search.cost, search.snippets and search.suggestions",
    "/suggest": "100 characters, and the limits of search.cost",
    "/explain/": "the same few queries for any number of sites, and a child for robots.txt",
    "/pages/1/": "a spare child, or a part of the text",
    "/pages/1/file": "a download, and two at once from FTP servers",
    "/sites/1/records/": "one site's records, a page at a time, or a download",
    "/records/1/": "one record",
    "/sites/1/changes.atom": "the latest few pages and changes of one site",
    "/feeds/1.atom": "one hash, and then as that or as /",
    "/opened": "one signature, and a queue of fixed length",
    "/portal/logo": "one row",
    "/portal/style.css": "one row",
    "/mcp": "one message of 100 kB: as /, as /api/pages/1, or a count of each site's pages",
    "/mcp/": "as /mcp",
    "/api/search": "as /",
    "/api/explain": "as /explain/",
    "/api/pages/1": "one page",
    "/api/sites/1/pages": "100 rows without bodies",
    "/api/sites/1/records": "100 records",
    "/api/docs": "made once",
    "/api/openapi.json": "made once",
    "/healthz": "a few counts",
    "/login/": "one hash, and a count of failures",
    "/admin/login/": "as /login/",
    "/login/1/1/": "one hash",
    **dict.fromkeys(
        ["/opensearch.xml", "/favicon.ico", "/logout/", "/admin/logout/", "/language/", "/api/", "/api/1"],
        "nothing but its answer",
    ),
}
_addresses = (f"10.77.{number // 250}.{number % 250}" for number in itertools.count())


def paths(patterns=None, start="/"):
    """One for each route in the URL map, with 1 for each of its values."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = start + re.sub(r"\(\?P<\w+>[^)]*\)|<[^>]+>", "1", str(each.pattern)).strip("^$")
        yield from paths(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


@pytest.fixture
def stranger(client):
    """A client at an address that has no requests to its name."""
    client.defaults["REMOTE_ADDR"] = next(_addresses)
    return client


@pytest.fixture
def two_a_minute(settings, monkeypatch):
    settings.WEBCRAWL_SEARCHES_PER_MINUTE = settings.WEBCRAWL_REQUESTS_PER_MINUTE = 2
    monkeypatch.setattr(throttle, "LEAST_HEALTH_CHECKS_PER_MINUTE", 2)


def test_every_route_that_needs_no_sign_in_is_known_to_be_bounded(stranger):
    def is_public(path):
        answers = [stranger.get(path), stranger.post(path)]
        return any(
            answer.status_code != 401 and "login/" not in answer.get("Location", "")
            for answer in [each for each in answers if each.status_code != 405] or answers
        )

    assert {path for path in paths() if is_public(path)} == BOUNDS.keys()


@pytest.mark.parametrize("method", ["get", "post"])
def test_every_route_is_throttled(client, two_a_minute, method):
    for path in {*paths(), "/no/such/page"}:
        send, address = getattr(client, method), next(_addresses)
        answers = [send(path, REMOTE_ADDR=address) for _ in range(3)]
        assert [each.status_code == 429 for each in answers] == [False, False, True], path
        assert answers[2]["Retry-After"] == "60"


def test_a_browser_is_told_on_a_page_and_a_program_in_json(stranger, two_a_minute):
    for _ in range(2):
        stranger.get("/?q=tea")
    page = stranger.get("/?q=tea")
    assert (page["Content-Type"][:9], "Too many searches" in page.text) == ("text/html", True)
    assert "搜索" in stranger.get("/?q=tea", headers={"Accept-Language": "zh-CN"}).text.partition("<main")[2]
    for path in ("/api/search?q=tea", "/suggest?q=t", "/api/explain?url=a.test"):
        assert list(stranger.get(path).json()) == ["error"]


def test_searches_other_requests_signing_in_and_monitors_each_have_their_own_count(stranger, two_a_minute):
    for path in ("/?q=tea", "/", "/login/", "/healthz"):
        assert [stranger.get(path).status_code == 429 for _ in range(3)] == [False, False, True], path


def test_a_low_limit_on_searches_holds_up_nothing_else_nor_one_on_requests_a_monitor(stranger, settings):
    settings.WEBCRAWL_SEARCHES_PER_MINUTE = 1
    assert {stranger.get("/").status_code for _ in range(5)} == {200}
    settings.WEBCRAWL_REQUESTS_PER_MINUTE = 1
    assert all("database" in stranger.get("/healthz").json() for _ in range(5))


def test_users_are_not_counted_and_bad_tokens_are(stranger, two_a_minute):
    add_pages({"a": "tea"}, Site.objects.create(name="a.test", start_urls=[], access="public"))
    user = User.objects.create_user("mei")

    def statuses(token):
        return [
            stranger.get("/api/search?q=tea", headers={"Authorization": f"Bearer {token}"}).status_code for _ in "123"
        ]

    assert statuses(Token.issue(user, "test")) == [200, 200, 200]
    assert statuses("guess") == [401, 401, 429]
    stranger.force_login(user)
    assert stranger.get("/?q=tea").status_code == 200


def test_the_addresses_of_one_ipv6_machine_count_together(client, two_a_minute):
    addresses = ["2001:db8:0:1::1", "2001:db8:0:1::2", "2001:db8:0:1::3", "2001:db8:0:2::1"]
    assert [client.get("/", REMOTE_ADDR=each).status_code for each in addresses] == [200, 200, 429, 200]
    assert throttle.network("::ffff:10.0.0.1") != throttle.network("::ffff:10.0.0.2")


def test_the_apis_description_is_made_once(stranger):
    assert "/api/search" in stranger.get("/api/openapi.json").json()["paths"]
    assert api.get_openapi_schema() is api.get_openapi_schema()
