"""Each test brings an outcome about, follows the explanation as a user would, and then finds the page."""

import base64
import shlex
import ssl
from dataclasses import dataclass, field

import pytest
import trustme
from bs4 import BeautifulSoup
from django.core.management import call_command

from crawls import control
from crawls.models import Crawl, Site
from search.explaining import explain
from tests.support.crawling import crawl, finish, search, start, update_index
from tests.support.server import Reply, page, redirect

pytestmark = pytest.mark.usefixtures("db")

WANTED = page("oolong")
TRAP = "/a/b/a/b/a/b/a/b/a/b/x"


@dataclass
class Case:
    outcome: str
    routes: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)
    path: str = "/x"
    start: str = "/"
    # What the site serves once its owner has mended it.
    later: dict = field(default_factory=dict)


def chain(length):
    return {f"/r{step}": redirect(f"/r{step + 1}") for step in range(length)} | {f"/r{length}": WANTED}


CASES = {
    "too deep": Case("too_deep", {"/": page("home", "/a"), "/a": page("a", "/x")}, {"depth": 1}),
    "denied": Case("excluded", options={"deny": ("x$", "logout")}),
    "not allowed": Case("excluded", options={"allow": ("news",)}),
    "outside the folder": Case("out_of_scope", {"/a/": page("a", "/x")}, {"scope": "folder"}, start="/a/"),
    "outside, denied and too deep": Case(
        "excluded", {"/a/": page("a", "/x")}, {"scope": "folder", "deny": ("x$",), "depth": 0}, start="/a/"
    ),
    "a trap": Case("trap", {"/": page("home", TRAP), TRAP: WANTED}, path=TRAP),
    "over the page limit": Case("page_limit", options={"max_pages": 1}),
    "beyond the page limit": Case("not_linked", {"/": page("home", "/a"), "/a": page("a", "/x")}, {"max_pages": 1}),
    "robots.txt": Case("robots", {"/robots.txt": "User-agent: *\nDisallow: /x"}),
    "robots.txt, never met": Case("robots", {"/": page("home"), "/robots.txt": "User-agent: *\nDisallow: /x"}),
    "noindex": Case("noindex", {"/x": page("oolong", head='<meta name="robots" content="noindex">')}),
    "nofollow": Case("not_linked", {"/": page("home", "/x", head='<meta name="robots" content="nofollow">')}),
    "unlinked": Case("not_linked", {"/": page("home")}),
    "an error that passed": Case("http_error", {"/x": Reply(status=500)}, {"retries": 0}, later={"/x": WANTED}),
    "a hang-up": Case("connection", {"/x": Reply(status=0)}, {"retries": 0}, later={"/x": WANTED}),
    "slow": Case("timeout", {"/x": Reply(WANTED, wait=1.5)}, {"timeout": 1, "retries": 0}),
    "too large": Case("too_large", {"/x": page("oolong " + "tea " * 300_000)}, {"max_size": 1}),
    "many redirects": Case("redirected", {"/": page("home", "/r0")} | chain(3), {"max_redirects": 2}, path="/r0"),
}


def broken_site(serve, case):
    site = serve({"/": page("home", "/x"), "/x": WANTED} | case.routes)
    crawl(site.origin + case.start, **case.options)
    site.routes |= case.later
    assert not can_be_found()
    return site.origin + case.path


def can_be_found():
    for each in Crawl.objects.filter(state__in=Crawl.ACTIVE):
        finish(each)
    update_index()
    return len(search("oolong").items) == 1


def offered(client, url):
    shown = BeautifulSoup(client.get("/explain/", {"url": url}).text, "lxml").select_one("#explanation")
    assert "--" not in shown.text
    return shown


def press(client, url, number=0):
    button = offered(client, url).select("button[name=mend]")[number]
    assert client.post("/explain/", {"mend": button["value"]}, query_params={"url": url}).status_code == 302


@pytest.mark.parametrize("name", CASES)
def test_the_first_button_brings_the_page_in(serve, client, admin, name):
    url = broken_site(serve, CASES[name])
    assert explain(url, Site.objects.all()).outcome == CASES[name].outcome
    press(client, url)
    assert can_be_found()


@pytest.mark.parametrize("name", ["too deep", "nofollow", "over the page limit", "a trap"])
def test_so_does_the_second(serve, client, admin, name):
    press(client, broken_site(serve, CASES[name]), 1)
    assert can_be_found()


@pytest.mark.parametrize("name", CASES)
def test_the_terminals_command_brings_the_page_in(serve, name):
    [mend, *_others] = explain(broken_site(serve, CASES[name]), Site.objects.all()).as_json()["mends"]
    call_command(*shlex.split(mend["command"]), "--background")
    assert can_be_found()


def test_a_site_with_no_crawl_a_cancelled_one_and_a_deleted_page(serve, client, admin):
    site = serve({"/": page("home", "/x"), "/x": WANTED})
    start(site.url).delete()
    assert explain(site.url + "x", Site.objects.all()).outcome == "no_crawl"
    client.post(start(site.url).get_absolute_url() + "cancel/")
    assert explain(site.url, Site.objects.all()).outcome == "cancelled"
    press(client, site.url)
    assert can_be_found()
    Site.objects.get().pages.filter(url=site.url + "x").delete()
    assert explain(site.url + "x", Site.objects.all()).outcome == "deleted"
    press(client, site.url + "x")
    assert can_be_found()


def test_a_certificate_that_nobody_vouches_for(serve, client, admin):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    site = serve({"/": WANTED}, tls=context)
    crawl(site.url, retries=0)
    assert offered(client, site.url).select_one("a.button")["href"].endswith("#id_ca_file")
    press(client, site.url)
    assert can_be_found()


def test_only_an_admin_is_offered_a_private_server(serve, client, crawler, django_user_model):
    site = serve({"/": WANTED})
    crawl(site.url, trusted=False)
    assert offered(client, site.url).select("button") == []
    client.post("/explain/", {"mend": "fetch-url"}, query_params={"url": site.url})
    assert (can_be_found(), site.requests) == (False, [])
    client.force_login(django_user_model.objects.create_superuser("root"))
    press(client, site.url)
    assert can_be_found()


def test_a_password_is_a_field_to_fill_in_and_a_wrong_one_has_other_words(serve, client, admin):
    right = "Basic " + base64.b64encode(b"li:tea").decode()
    refusal = Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="x"'})
    site = serve({"/": lambda request: WANTED if request.headers["Authorization"] == right else refusal})
    said = []
    crawl(site.url)
    for password in ("li:coffee", "li:tea"):
        shown = offered(client, site.url)
        said.append(shown.p.text)
        path, _mark, input_id = shown.select_one("a.button")["href"].partition("#")
        name = BeautifulSoup(client.get(path).text, "lxml").find(id=input_id)["name"]
        client.post(path, {"url": site.url, name: password, "crawl": ""})
        assert can_be_found() == (password == "li:tea")
    assert said[0] != said[1]


@pytest.mark.parametrize("name", ["denied", "outside the folder"])
def test_no_fetch_is_offered_that_is_bound_to_fail(serve, name):
    found = explain(broken_site(serve, CASES[name]), Site.objects.all())
    assert [mend.action for mend in found.mends] == ["crawl"]


def test_someone_who_may_only_search_gets_no_button_and_changes_nothing(serve, client, django_user_model):
    url = broken_site(serve, CASES["too deep"])
    client.force_login(django_user_model.objects.create_user("reader"))
    assert offered(client, url).select("button, a") == offered(client, url).select("ol a")
    client.post("/explain/", {"mend": "crawl-depth"}, query_params={"url": url})
    assert Crawl.objects.count() == 1


def test_a_button_names_the_pattern_that_it_removes(serve, client, admin):
    assert "Remove “x$” from" in offered(client, broken_site(serve, CASES["denied"])).button.text


def test_resuming_keeps_the_paused_crawl_though_an_option_has_changed(serve, client, admin):
    site = serve({"/": WANTED})
    control.pause(paused := start(site.url))
    Site.objects.update(saved_options={"timeout": 50})
    press(client, site.url)
    assert (can_be_found(), Crawl.objects.get()) == (True, paused)
