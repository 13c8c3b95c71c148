from datetime import UTC, datetime, timedelta
from hashlib import md5

import pytest
from django.utils import timezone

from crawls import control
from crawls.changes import applying
from crawls.engine import visitor
from crawls.models import Change, ChangedPage, Crawl, Site, Visit
from crawls.options import schedules
from crawls.reports import crawl_report
from crawls.sites import removal
from tests.support.crawling import crawl, finish, found, outcomes, search, stored, update_index
from tests.support.server import Reply, page, redirect

pytestmark = pytest.mark.usefixtures("db")


def article(name, extra=""):
    return page(f"An article about tea, called {name}, that goes on for a while.</p><p>{extra}")


@pytest.fixture
def site(serve):
    """Twelve articles under a home page, crawled once. `site.pages` is what it serves, with ETags."""

    def answer(request):
        body = server.pages.get(request.path)
        if not isinstance(body, str):
            return body
        tag = f'"{md5(body.encode()).hexdigest()}"'
        return Reply(status=304) if request.headers["If-None-Match"] == tag else Reply(body, headers={"ETag": tag})

    server = serve({"*": answer})
    server.pages = {f"/{n}": article(f"n{n}") for n in range(12)}
    server.pages["/"] = page("home", *server.pages)
    crawl(server.url)
    update_index()
    return server


def again(site, **options):
    done = crawl(site.url, retries=0, **options)
    while removal.purge_some():
        pass
    update_index()
    return done


def test_an_unchanged_page_is_not_sent_or_indexed_again_and_its_links_are_followed(site):
    site.pages["/3"] = article("n3", "news")
    done = crawl(site.url)
    assert done.counts == {"unchanged": 12, "changed": 1}
    assert (done.visits.filter(status=304).count(), ChangedPage.objects.count()) == (12, 1)
    assert done.visits.filter(referrer=site.url).count() == 12


def test_new_options_take_effect_on_unchanged_pages(site):
    done = again(site, deny=("/3$",))
    assert (outcomes(done)["/3"], found("n3")) == ("excluded", [])


def test_a_crawl_lists_its_new_changed_and_removed_pages(site, client, admin):
    site.pages |= {
        "/1": article("n1", "green 绿茶 leaves"),
        "/2": page("wholly other"),
        "/3": None,
        "/new": article("new"),
    }
    site.pages |= {"/4": article("n4").replace("<p>", "<p class=x>"), "/": site.pages["/"] + "<a href=/new></a>"}
    done = again(site)
    assert crawl_report.changes(done) == {"new": 1, "changed": 2, "removed": 1}
    assert [found(word) for word in ("绿茶", "wholly", "n2", "n3", "called new")] == [["1"], ["2"], [], [], ["new"]]
    site.pages["/1"] = article("n1", "greener 红茶 leaves")
    change = again(site).changes.get()
    assert (
        "<del>green</del><ins>greener</ins> <del>绿</del><ins>红</ins>茶 leaves"
        in client.get(f"/changes/{change.pk}/").text
    )
    assert "绿茶" in client.get(f"/versions/{change.pk}/").text
    assert site.url + "3" in client.get(f"/crawls/{done.pk}/changes/?show=removed").text


def test_a_part_that_the_site_ignores_is_no_change(site):
    for clock in ("10:00", "10:05"):
        site.pages["/1"] = article("n1", f"<span class=clock>{clock}</span>")
        done = again(site, ignore_changes=(".clock",))
    assert (crawl_report.changes(done)["changed"], found("10:05")) == (0, ["1"])


def test_only_a_page_that_is_really_gone_leaves_search(site):
    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /4"
    site.pages |= {"/0": None, "/1": Reply(status=410), "/2": page("x", head="<meta name=robots content=noindex>")}
    site.pages |= {"/3": redirect("/moved", 301), "/moved": article("n3"), "/login": page("Password")}
    site.pages |= {
        "/5": Reply(status=500),
        "/6": Reply(status=401),
        "/7": redirect("/login?next=7"),
        "/8": Reply(wait=5),
    }
    again(site, timeout=0.5)
    assert sorted(found("tea")) == ["10", "11", "5", "6", "7", "8", "9", "moved"]


def test_a_page_that_is_no_longer_linked_is_checked_and_not_dropped(site):
    site.pages |= {"/": page("home", "/0"), "/1": None, "/2": article("n2", "corrected")}
    again(site)
    assert (search("tea").total, found("corrected")) == (11, ["2"])


def test_a_crawl_that_is_cut_short_removes_nothing(site):
    site.pages["/0"] = None
    assert outcomes(again(site, max_pages=3, threads=1))["/0"] == "http_error"
    assert found("n0") == ["0"]


def test_a_site_that_answers_only_errors_is_given_up_and_keeps_its_pages(site, monkeypatch):
    monkeypatch.setattr(visitor, "MOST_FAILURES", 3)
    site.pages |= {f"/{n}": Reply(status=500) for n in range(12)}
    assert "all failed. The server answered 500." in again(site, threads=1).message
    assert search("tea").total == 12


@pytest.mark.parametrize("accept", [True, False])
@pytest.mark.parametrize(
    "answer", [None, page("Closed for maintenance"), redirect("/closed")], ids=["404", "same", "moved"]
)
def test_sweeping_changes_are_held_until_the_user_decides(site, client, admin, answer, accept):
    site.pages |= {f"/{n}": answer for n in range(12)} | {"/closed": page("Closed")}
    done = again(site)
    assert search("tea").total == 12
    assert "Accept them" in client.get(f"/sites/{done.site_id}/").text
    client.post(f"/sites/{done.site_id}/held/", {"accept" if accept else "discard": ""})
    update_index()
    assert search("tea").total == (0 if accept else 12)
    assert "Accept them" not in client.get(f"/sites/{done.site_id}/").text


def test_after_maintenance_nothing_has_changed(site):
    usual = dict(site.pages)
    site.pages |= dict.fromkeys(usual, page("Closed for maintenance"))
    assert again(site).held
    site.pages = usual
    done = again(site)
    assert (done.counts, Change.objects.count(), search("tea").total) == ({"unchanged": 13}, 0, 12)


def test_a_removed_page_can_be_restored_until_it_is_pruned(site, settings):
    settings.WEBCRAWL_KEEP_CRAWLS = 1
    before, site.pages["/0"] = stored()["/0"], None
    done = again(site)
    assert applying.restore(done.changes.get())
    update_index()
    assert (found("n0"), stored()["/0"].html) == (["0"], before.html)
    assert set(Visit.objects.values_list("crawl", flat=True)) == {done.pk}
    Change.objects.update(at=timezone.now() - timedelta(days=31))
    removal.purge_some()
    assert not Change.objects.exists()


def test_retrying_fetches_only_the_failures_and_what_they_lead_to(site):
    site.pages["/0"] = Reply(status=500)
    done = again(site)
    site.pages |= {"/0": article("n0") + "<a href=/more></a>", "/more": page("more")}
    site.requests.clear()
    control.retry_failures(done)
    assert (finish(done).failed, site.paths) == (0, ["/0", "/more"])


def test_fetching_one_page_now_follows_no_link(site):
    site.pages["/"] = page("a new welcome", "/0", "/other")
    site.requests.clear()
    finish(control.fetch_now(Site.objects.get(), site.url))
    assert (site.paths, stored()["/"].puredata[:13]) == (["/"], "a new welcome")
    with pytest.raises(ValueError, match="scope"):
        control.fetch_now(Site.objects.get(), "http://other.test/")


def test_a_missed_schedule_runs_once_and_never_beside_an_open_crawl(site):
    again(site, schedule="every 6 hours")
    for _ in range(2):
        Site.objects.update(next_run_at=timezone.now() - timedelta(days=3))
        control.start_due()
    assert Crawl.objects.count() == 3
    finish(Crawl.objects.latest("pk"))
    control.start_due()
    finish(Crawl.objects.latest("pk"))
    control.start_due()
    assert Crawl.objects.count() == 4
    assert Site.objects.get().next_run_at > timezone.now() + timedelta(hours=5)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Every 6h", "2026-03-28 18:00"),
        ("daily at 3:00 europe/berlin", "2026-03-29 01:00"),
        ("每周一 03：00 Asia/Shanghai", "2026-03-29 19:00"),
    ],
)
def test_schedules_keep_local_time(written, expected):
    saturday = datetime(2026, 3, 28, 12, tzinfo=UTC)
    assert f"{schedules.next_run(schedules.normal(written), saturday):%Y-%m-%d %H:%M}" == expected
