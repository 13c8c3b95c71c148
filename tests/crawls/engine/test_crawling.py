import pytest

from crawls import control
from crawls.models import Crawl, Page, Site
from tests.support.crawling import crawl, finish, outcomes, start, stored, visit
from tests.support.server import Reply, in_turn, page

pytestmark = pytest.mark.usefixtures("db")

CHAIN = {"/": page("home", "/a"), "/a": page("one", "/b"), "/b": page("two", "/c"), "/c": page("three", "/")}


def test_a_page_is_stored_with_its_url_html_and_text(serve):
    html = page("green <b>tea</b>", title="𠮷 tea 🍵")
    site = serve({"/": html})
    assert crawl(site.url).state == "finished"
    assert list(Page.objects.values_list("url", "html", "puredata", "title")) == [
        (site.url, html, "green tea", "𠮷 tea 🍵")
    ]
    assert "Webcrawl" in site.requests[-1].headers["User-Agent"]


@pytest.mark.parametrize(("depth", "paths"), [(0, ["/"]), (2, ["/", "/a", "/b"]), (None, ["/", "/a", "/b", "/c"])])
def test_depth_limits_what_is_requested(serve, depth, paths):
    site = serve(CHAIN)
    done = crawl(site.url, depth=depth)
    assert site.paths == paths
    assert done.depths == {str(number): 1 for number in range(len(paths))}


def test_depth_is_the_fewest_links_however_the_threads_race(serve):
    site = serve(
        {
            "/": page("", "/slow", "/f1"),
            "/slow": Reply(page("slow", "/hub"), wait=2),
            "/f1": page("f1", "/f2"),
            "/f2": page("f2", "/hub"),
            "/hub": page("hub", "/leaf"),
            "/leaf": page("leaf"),
        }
    )
    done = crawl(site.url, depth=3)
    assert (stored()["/hub"].depth, stored()["/leaf"].depth) == (2, 3)
    assert visit(done, "/hub").referrer.endswith("/slow")
    assert site.paths.count("/hub") == 1
    assert done.depths == {"0": 1, "1": 2, "2": 2, "3": 1}


def test_crawling_again_updates_pages_and_touches_no_other_site(serve):
    first, other = serve(dict(CHAIN)), serve(CHAIN)
    crawl(first.url)
    others = list(crawl(other.url).site.pages.order_by("pk").values())
    first.routes["/a"] = page("changed", "/b")
    again = crawl(first.url)
    assert Site.objects.count() == 2
    assert outcomes(again) == {"/": "unchanged", "/a": "changed", "/b": "unchanged", "/c": "too_deep"}
    assert sorted(again.site.pages.values_list("puredata", flat=True)) == ["changed\n/b", "home\n/a", "two\n/c"]
    assert list(Page.objects.exclude(site=again.site).order_by("pk").values()) == others


def test_max_pages_stops_the_crawl_at_that_number(serve):
    site = serve({"/": page("", *(f"/{n}" for n in range(50))), "*": lambda request: page(request.path)})
    done = crawl(site.url, max_pages=7)
    assert (done.state, Page.objects.count(), len(site.paths)) == ("finished", 7, 7)
    assert done.counts == {"stored": 7, "page_limit": 44}


def test_folder_scope_stays_in_the_folder(serve):
    site = serve({"/docs/a.html": page("", "b.html", "/docs2/c.html", "/"), "*": page("x")})
    crawl(site.origin + "/docs/a.html", scope="folder")
    assert site.paths == ["/docs/a.html", "/docs/b.html"]


def test_server_errors_and_lost_connections_are_tried_twice_more(serve):
    site = serve(
        {
            "/": page("", "/flaky", "/broken", "/missing"),
            "/flaky": in_turn(Reply(status=502), Reply(status=0), page("at last")),
            "/broken": Reply(status=500),
        }
    )
    done = crawl(site.url)
    assert [site.paths.count(path) for path in ("/flaky", "/broken", "/missing")] == [3, 3, 1]
    assert outcomes(done) == {"/": "stored", "/flaky": "stored", "/broken": "http_error", "/missing": "http_error"}
    assert (done.failed, visit(done, "/broken").status) == (2, 500)


def test_a_crawl_whose_start_url_gives_nothing_fails_with_the_reason(serve):
    done = crawl(serve({}).url)
    assert done.state == "failed"
    assert "404" in done.message


def test_a_private_start_url_needs_a_trusted_saver(serve):
    site = serve(CHAIN)
    done = crawl(site.url, trusted=False)
    assert (outcomes(done), site.requests) == ({"/": "private_address"}, [])
    assert "WEBCRAWL_ALLOWED_NETWORKS" in done.message


def test_the_operator_can_permit_a_private_range(serve, settings):
    from ipaddress import ip_network

    settings.WEBCRAWL_ALLOWED_NETWORKS = (ip_network("127.0.0.0/8"),)
    assert crawl(serve(CHAIN).url, trusted=False).stored == 3


def test_a_start_url_cannot_redirect_into_another_private_server(serve):
    inner = serve(CHAIN)
    done = crawl(serve({"/": Reply(status=302, headers={"Location": inner.origin + "/a"})}).url)
    assert (outcomes(done)["/a"], inner.requests) == ("private_address", [])


def test_a_paused_crawl_fetches_nothing_until_it_is_resumed(serve):
    site = serve(CHAIN)
    paused = start(site.url)
    control.pause(paused)
    assert (finish(paused).state, site.requests) == ("paused", [])
    control.resume(paused)
    assert finish(paused).stored == 3


def test_cancelling_ends_every_open_visit(serve):
    def cancel(request):
        control.cancel(Crawl.objects.get())
        return page("late", "/never")

    site = serve({"/": page("", "/a"), "/a": cancel})
    done = crawl(site.url)
    assert (done.state, outcomes(done)) == ("cancelled", {"/": "stored", "/a": "cancelled"})


def test_urls_that_differ_in_case_or_only_at_their_far_end_are_separate_pages(serve):
    paths = ["/wiki/Rest", "/wiki/REST", "/" + "x" * 900 + "1", "/" + "x" * 900 + "2"]
    crawl(serve({"/": page("", *paths), "*": lambda request: page(request.path)}).url)
    assert set(stored()) == {"/", *paths}
