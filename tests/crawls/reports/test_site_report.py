import csv
from ipaddress import ip_network

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from crawls import control
from crawls.models import Crawl, Site
from tests.support.crawling import crawl, finish, start, stored
from tests.support.server import Reply, page, redirect

pytestmark = pytest.mark.usefixtures("db", "admin")


def report(client):
    return BeautifulSoup(client.get(f"/sites/{Site.objects.get().pk}/report/").text, "lxml")


def broken(client, origin):
    lines = client.get(f"/sites/{Site.objects.get().pk}/report/?table=broken").getvalue().decode("utf-8-sig")
    rows = csv.DictReader(lines.replace(origin, "").splitlines())
    return [(row["linked_from"], row["url"], row["link_text"]) for row in rows]


def crawl_and_check(url, **options):
    whole = crawl(url, check_links=True, **options)
    finish(Crawl.objects.get(checks_links_of=whole.pk))
    return whole


def test_a_link_that_is_redirected_to_nothing_names_the_pages_to_edit(serve, client):
    routes = {"/": '<a href="/old">旧通知</a> <a href="/a">a</a>', "/a": '<p>a <a href="old">the =notice</a>'}
    site = serve(routes | {"/old": redirect("/older"), "/older": redirect("/gone")})
    crawl(site.url)
    assert broken(client, site.origin) == [("/", "/old", "旧通知"), ("/a", "/old", "the =notice")]
    assert f"redirects to {site.url}gone" in report(client).select_one("#broken").text


@pytest.fixture
def rotten(serve):
    other = serve({"/alive": page("elsewhere", "/never")})
    home = page("home", "/a", "/setup.exe", "/fine.exe", other.url + "dead", other.url + "alive")
    routes = {"/": home + '<img src="/logo.png" alt="Logo">', "/a": page("a", "/deep", "/deep-and-fine")}
    routes |= {"/fine.exe": Reply(b"MZ", type="application/octet-stream"), "/deep-and-fine": page("deep")}
    return serve(routes), other


def test_without_link_checking_the_report_says_what_went_unchecked(rotten, client):
    site, other = rotten
    crawl(site.url, depth=1)
    kinds = [each.text for each in report(client).select("#unchecked li")]
    assert [kind.rpartition(" ")[2] for kind in kinds] == ["2", "2", "2", "Pictures"]
    assert (broken(client, site.origin), other.requests) == ([], [])


def test_link_checking_finds_dead_downloads_pictures_and_deep_links_and_stores_nothing(rotten, client):
    site, _other = rotten
    whole = crawl_and_check(site.url, depth=1)
    dead = [("/", "/logo.png", "Logo"), ("/", "/setup.exe", "/setup.exe"), ("/a", "/deep", "/deep")]
    assert broken(client, site.origin) == dead
    assert (set(stored()), whole.failed) == ({"/", "/a"}, 0)
    site.routes["/logo.png"] = Reply(b"PNG", type="image/png")
    crawl_and_check(site.url, depth=1)
    assert broken(client, site.origin) == dead[1:]


def test_a_link_to_another_private_server_is_not_tried(rotten, client):
    site, other = rotten
    crawl_and_check(site.url, depth=1)
    assert other.requests == []
    assert "Not tried, or refused to crawlers: 2" in report(client).select_one("#unchecked").text


def test_links_to_another_host_are_tried_under_its_robots_txt_and_without_credentials(rotten, client, settings):
    site, other = rotten
    settings.WEBCRAWL_ALLOWED_NETWORKS = (ip_network("127.0.0.1/32"),)
    other.routes["/robots.txt"] = "User-agent: *\nDisallow: /alive"
    crawl_and_check(site.url, depth=1, auth="li:tea", ignore_robots=True)
    assert ("/", other.url + "dead", other.url + "dead") in broken(client, site.origin)
    assert (other.paths, [request.headers["Authorization"] for request in other.requests]) == (["/dead"], [None, None])


def test_a_cancelled_crawl_leaves_the_report_as_it_was_with_its_totals(serve, client):
    site = serve({"/": page("home", *(f"/gone{number}" for number in range(12)))})
    crawl(site.url)
    client.post(start(site.url).get_absolute_url() + "cancel/")
    shown = report(client)
    assert (shown.select_one("#broken .state").text, len(shown.select("#broken tbody tr"))) == ("12", 10)
    assert "A later crawl has not seen the whole site" in shown.text


def test_every_page_that_holds_a_broken_link_is_listed(serve, client):
    site = serve({"/": page("home", "/gone", "/a"), "/a": page("a", "/gone")})
    crawl(site.url)
    assert [holder for holder, _url, _text in broken(client, site.origin)] == ["/", "/a"]


def test_a_check_makes_way_for_a_scheduled_look_and_goes_on_afterwards(rotten, client):
    site, _other = rotten
    check = Crawl.objects.get(
        checks_links_of=crawl(site.url, depth=1, check_links=True, new_only_schedule="0 * * * *").pk
    )
    Site.objects.update(next_new_only_at=timezone.now())
    control.start_due()
    finish(Crawl.objects.get(is_new_only=True))
    assert (finish(check).state, len(broken(client, site.origin))) == ("finished", 3)
