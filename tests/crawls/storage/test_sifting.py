import re
from datetime import timedelta

import pytest
from django.utils import timezone

from crawls import control
from crawls.models import Crawl, Record, Site
from crawls.options import schedules
from crawls.sites import removal
from tests.support.crawling import crawl, finish, start, stored
from tests.support.files import fill
from tests.support.server import Reply, page, redirect
from tests.support.tenders import Tenders

pytestmark = pytest.mark.usefixtures("db")


def look(server=None):
    if server:
        server.requests.clear()
    return finish(control.start(Site.objects.get(), new_only=True)[0])


def notices(server):
    return sorted(path for path in server.paths if "notice" in path)


@pytest.fixture
def tenders(serve):
    site = Tenders(total=150)
    site.server = serve({"*": site})
    crawl(site.server.url, depth=None, retries=0)
    return site


def test_it_fetches_the_new_notices_and_a_few_pages_of_the_list(tenders):
    new = [tenders.publish("电梯", attached="两部") for _ in range(3)]
    done = look(tenders.server)
    assert (done.state, done.is_new_only, notices(tenders.server)) == ("finished", True, new)
    assert {*new, "/files/153.pdf"} <= stored().keys()
    assert len([path for path in tenders.server.paths if "list" in path]) <= 4
    assert (look(tenders.server).state, tenders.server.paths) == ("finished", ["/"])


def test_it_pages_on_for_as_long_as_there_is_news(tenders):
    new = [tenders.publish("电梯") for _ in range(65)]
    look(tenders.server)
    assert notices(tenders.server) == new


def test_it_removes_nothing(tenders):
    before = stored().keys()
    for number in range(1, 148):
        del tenders.notices[number]
    tenders.server.routes["/list/2.html"] = None
    for _ in range(9):
        tenders.publish("电梯")
    assert (look().held, before - stored().keys()) == ("", set())


def test_what_failed_is_fetched_by_the_next_look(tenders):
    new = [tenders.publish("电梯") for _ in range(45)]
    tenders.failing = {"/list/4.html", "/list/5.html", new[-15]}
    assert look().failed
    tenders.failing = set()
    look()
    assert set(new) <= stored().keys()


def test_listings_are_reached_through_redirects_and_dead_links_are_left_alone(serve):
    site = Tenders(total=8)
    server = serve({"*": site, "/": page("home", "/news", "/dead"), "/news": redirect("/list/1.html"), "/dead": None})
    crawl(server.url)
    new = site.publish("电梯")
    look(server)
    assert sorted(server.paths) == ["/", "/list/1.html", "/news", new]


def test_a_list_of_records_is_paged_while_it_has_new_rows(serve):
    rows = list(range(40, 0, -1))

    def listing(request):
        number = int(re.sub(r"\D", "", request.path) or 0)
        cells = "".join(f"<li>row {each}</li>" for each in rows[5 * number : 5 * number + 5])
        return f"<ul>{cells}</ul>" + f'<a href="/p{number + 1}">on</a>' * (5 * number + 5 < len(rows))

    server = serve({"*": listing})
    rule = {"pagination": True, "record": "row", "each": "li", "fields": [{"name": "id", "xpath": "."}]}
    crawl(server.url, rules=(rule,))
    rows[:0] = range(47, 40, -1)
    look(server)
    assert (server.paths, Record.objects.count()) == (["/", "/p1", "/p2"], 47)


@pytest.mark.parametrize("ids", ["", "1-9"])
def test_a_walk_begins_after_its_highest_id(serve, ids):
    server = serve({f"/{number}": page(f"item {number}") for number in range(1, 9)})
    crawl(server.url + "{id}", ids=ids)
    assert look().state == "finished"
    server.routes["/9"] = page("item 9")
    look(server)
    assert "/9" in stored()
    assert "/8" not in server.paths
    assert look().state == "finished"


def test_a_folder_gives_its_new_files(tmp_path):
    folder = fill(tmp_path / "share", {"a.txt": b"apples", "sub/b.txt": b"beans"})
    crawl(folder.as_uri(), depth=None)
    assert look().state == "finished"
    fill(folder, {"sub/c.txt": b"cherries"})
    (folder / "a.txt").unlink()
    assert (look().stored, len(stored())) == (1, 3)


def test_it_is_a_whole_crawl_until_one_has_finished(serve):
    whole = start(serve({"/": page("home", "/a"), "/a": page("a")}).url)
    assert control.start(whole.site, new_only=True) == (whole, False)
    control.cancel(whole)
    assert not look().is_new_only
    assert look().is_new_only


def test_it_leaves_held_changes_for_their_owner(serve):
    server = serve({"/": page("home", "/a", "/b", "/c"), **{f"/{each}": page(each) for each in "abc"}})
    crawl(server.url)
    server.routes.update(dict.fromkeys(["/a", "/b", "/c"]))
    holder = crawl(server.url)
    look()
    holder.refresh_from_db()
    assert holder.held


def test_its_schedule_runs_beside_the_whole_one_and_idle_looks_are_dropped(serve):
    server = serve({"/": page("home")})
    crawl(server.url, schedule="every 6 hours", new_only_schedule=schedules.in_minutes("每10分钟"))
    assert timedelta(minutes=9) < Site.objects.get().next_new_only_at - timezone.now() <= timedelta(minutes=10)
    for _ in range(12):
        Site.objects.update(next_new_only_at=timezone.now())
        control.start_due()
        assert finish(Crawl.objects.latest("pk")).is_new_only
    while removal.purge_some():
        pass
    assert Crawl.objects.count() == 11
    Site.objects.update(next_new_only_at=timezone.now(), next_run_at=timezone.now())
    control.start_due()
    assert [(each.is_new_only, each.is_scheduled) for each in Crawl.objects.filter(state="queued")] == [(False, True)]


def test_changes_are_listed_by_kind_and_records_with_their_values(serve, client, admin):
    server = serve({"/": page("home", "/a", "/b"), "/a": "<h1>Tea</h1><b>10</b>", "/b": page("beans")})
    rule = {"record": "item", "fields": [{"name": "price", "css": "b", "type": "number"}]}
    crawl(server.url, rules=(rule,))
    server.routes |= {"/": page("home", "/a", "/c"), "/a": "<h1>Tea</h1><b>8</b>", "/b": None, "/c": "<h1>Cocoa</h1>"}
    done = crawl(server.url, rules=(rule,))
    server.routes["/a"] = "<h1>Tea</h1><b>9</b>"
    crawl(server.url, rules=(rule,))
    client.force_login(admin)

    def listed(path):
        return client.get(f"/api/crawls/{done.pk}/{path}").json()["items"]

    assert [(each["title"], each["kind"]) for each in listed("changes?kind=new")] == [("Cocoa", "new")]
    assert [each["url"] for each in listed("changes?kind=removed")] == [server.url + "b"]
    assert server.url + "a" in [each["url"] for each in listed("changes?kind=changed")]
    assert client.get(f"/api/crawls/{done.pk}/changes?kind=old").status_code == 400
    assert [each["fields"] for each in listed("record-changes")] == [[{"field": "price", "old": 10, "new": 8}]]
    assert "<del>10</del> → <ins>8</ins>" in client.get(f"/crawls/{done.pk}/changes/?show=records").text
    chart = client.get(f"/records/{Record.objects.get().pk}/").text
    assert re.findall(r",([\d.]+)", re.search('points="(.*?)"', chart)[1])[::2] == ["0.0", "80.0", "40.0"]


def test_a_list_that_is_still_empty_is_looked_at_and_a_link_that_came_early_again(serve):
    server = serve({"/": page("home", "/jobs/"), "/jobs/": "<h1>招聘信息</h1><p>暂无内容</p>"})
    crawl(server.url)
    server.routes["/jobs/"] = page("", "/jobs/1")
    look()
    server.routes["/jobs/1"] = page("We need a cook.")
    look()
    assert "/jobs/1" in stored()


def test_an_id_that_failed_is_tried_again(serve):
    server = serve({"/1": page("item 1")})
    crawl(server.url + "{id}", retries=0)
    server.routes |= {"/2": Reply(status=500), "/3": page("item 3")}
    look()
    server.routes["/2"] = page("item 2")
    look()
    assert "/2" in stored()
