"""No change is applied once something newer is known, and a site's bad day is held and can be discarded."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crawls import control
from crawls.changes import applying
from crawls.engine.slice import _Slice
from crawls.models import Change, Crawl, Page, Record, RecordChange, Site
from crawls.sites import saving
from crawls.sites.edits import Edit
from tests.support.crawling import crawl, finish, outcomes, stored
from tests.support.forms import submit
from tests.support.server import Reply, page, redirect
from tests.support.store import ITEM_RULE, NAMES, Store, apply_all, closed, history, records, rules, snapshot
from webcrawl.models import Token

pytestmark = pytest.mark.usefixtures("db")


@pytest.fixture
def store(serve):
    """Crawled twice, so that one record has history."""
    shop = Store(serve)
    crawl(shop.url, rules=rules(ITEM_RULE), retries=0)
    shop.prices["oolong"] = 6
    again()
    return shop


def again():
    return finish(control.start(Site.objects.get())[0])


def gone(*names):
    return {f"/item/{name}": None for name in names}


def answer(client, opened, choice):
    response = submit(client, opened, "[name=accept]", **{choice: ""})
    apply_all()
    return response


def site_page(client):
    return client.get(Site.objects.get().get_absolute_url())


def test_removals_that_were_left_at_ctrl_c_do_not_outlast_the_pages_return(serve, monkeypatch):
    monkeypatch.setattr(applying, "_PAGES_AT_ONCE", 50)
    paths = [f"/{number}" for number in range(240)]
    site = serve({"/": page("home", *paths), "*": lambda request: page(f"Page {request.path[1:]}")})
    crawl(site.url)
    site.routes |= dict.fromkeys(paths[:70])
    # The stop comes between the crawl's last transaction and the rest of its changes.
    monkeypatch.setattr(_Slice, "_apply_changes", lambda self: None)
    again()
    assert Change.objects.filter(state="approved").count() == 20
    site.routes = {path: reply for path, reply in site.routes.items() if reply}
    again()
    apply_all()
    assert Page.objects.count() == 241


@pytest.mark.parametrize(("still_gone", "is_held"), [(0, False), (2, False), (9, True)])
def test_a_retry_judges_what_is_held_again(store, client, admin, still_gone, is_held):
    store.faults = gone(*NAMES[:10])
    done = again()
    opened = site_page(client)
    store.faults = gone(*NAMES[:still_gone])
    control.retry_failures(done)
    assert "nothing was done" in answer(client, opened, "accept").text
    assert bool(finish(done).held) == is_held
    assert "nothing was done" in answer(client, opened, "accept").text
    left = 12 if is_held else 12 - still_gone
    assert (Page.objects.count(), Record.objects.count()) == (left + 1, left)


@pytest.mark.parametrize("fault", [None, closed("clock"), closed("redirect")], ids=["404", "closed", "redirect"])
def test_a_crawl_that_carries_on_looks_again_at_what_it_would_have_removed(store, fault):
    def fail_and_stop(request):
        control.pause(Crawl.objects.latest("pk"))
        return fault and fault(request)

    before, store.faults = snapshot(), {"/item/(oolong|jasmine)": fail_and_stop}
    # This visit waits for its retry, so the crawl cannot run out of work before it notices the pause.
    store.faults["/item/gyokuro"] = Reply(status=500)
    interrupted = crawl(store.url, rules=rules(ITEM_RULE), retries=2)
    store.faults = {}
    assert (again().pk, Change.objects.count()) == (interrupted.pk, 0)
    assert (snapshot()[0], Record.objects.count()) == (before[0], 12)


def test_a_retry_holds_the_same_removals_again_though_the_site_has_grown(store):
    store.faults = gone(*NAMES[:10])
    store.texts |= {f"new{name}": f"A new blend of {name}." for name in NAMES}
    store.prices |= dict.fromkeys(store.texts, 5)
    control.retry_failures(done := again())
    assert (finish(done).held, Page.objects.count()) == ("The crawl would remove 10 of the site's 13 pages.", 25)


def test_a_retry_that_meets_another_error_removes_nothing(store):
    store.faults = gone(*NAMES[:10])
    done = again()
    store.faults = {"/item/.*": Reply(status=403)}
    control.retry_failures(done)
    assert (finish(done).held, Page.objects.count(), Record.objects.count()) == ("", 13, 12)


def test_accept_on_an_old_page_is_refused_and_shows_what_is_held_now(store, client, admin):
    store.faults = gone(*NAMES[:8])
    first, opened = again(), site_page(client)
    store.faults = gone(*NAMES[4:])
    again()
    shown = answer(client, opened, "accept")
    assert "Other changes are held now" in shown.text
    assert ("/item/gyokuro" in shown.text, "/item/oolong" in shown.text) == (True, False)
    headers = {"Authorization": f"Bearer {Token.issue(admin, 'test')}"}
    assert client.post(f"/api/crawls/{first.pk}/steer?action=accept", headers=headers).status_code == 400
    assert Page.objects.count() == 13
    answer(client, shown, "accept")
    assert records("title").keys() == set(NAMES[:4])


def test_a_page_that_is_fetched_meanwhile_leaves_the_hold_only_if_it_is_back(store, client, admin):
    store.faults = gone(*NAMES[:10])
    again()
    opened = site_page(client)
    del store.faults["/item/oolong"]
    for name in ("oolong", "jasmine"):
        finish(control.fetch_now(Site.objects.get(), f"{store.url}item/{name}"))
    assert Page.objects.count() == 13
    while Crawl.objects.exclude(held="").exists():
        answer(client, opened, "accept")
        opened = site_page(client)
    assert records("title").keys() == {"oolong", *NAMES[10:]}


@pytest.mark.parametrize("is_stored", [True, False], ids=["stored", "unstored"])
@pytest.mark.parametrize(
    "how",
    [
        "same",
        "clock",
        "chinese clock",
        "number",
        "id",
        "letters",
        "redirect",
        "redirect with number",
        "redirect with own number",
    ],
)
def test_a_maintenance_page_is_held_and_after_discard_all_is_as_it_was(serve, client, admin, how, is_stored):
    store = Store(serve)
    crawl(store.url, rules=rules(ITEM_RULE | {"store": is_stored, "allow": "item|closed"}), retries=0)
    store.prices["oolong"] = 6
    again()
    before = snapshot()
    # The list of links stays up when the items are not stored, or nothing would lead to them.
    store.faults = {".*" if is_stored else "/(item|closed).*": closed(how)}
    assert again().held
    assert snapshot() == before
    answer(client, site_page(client), "discard")
    assert snapshot() == before
    assert history(records("title")["oolong"]) == [["price", "5"]]
    store.faults = {}
    assert (again().changes.count(), RecordChange.objects.exclude(state="applied").count()) == (0, 0)


def test_a_maintenance_page_inside_a_long_template_is_held_too(serve):
    template = "".join(f"<div>Office {name} is open on weekdays</div>" for name in NAMES)
    site = serve({"/": page("home", "/a", "/b", "/c"), "*": lambda request: f"{template}<p>About {request.path[1:]}"})
    crawl(site.url)
    before, notice = snapshot(), closed("clock")
    site.routes["*"] = lambda request: template + notice(request)
    assert again().held
    assert snapshot()[0][1:] == before[0][1:]


@pytest.mark.parametrize("template", [0, 100], ids=["bare", "long template"])
@pytest.mark.parametrize(("blocked", "is_held"), [(12, True), (3, False)])
def test_a_block_notice_in_place_of_most_articles_is_held_though_each_keeps_its_headline(
    serve, blocked, is_held, template
):
    def answer(request):
        name = request.path[1:]
        body = "该信息仅允许校内地址访问" if name in closed_names else f"关于{name}的通知。" * 30
        return "".join(f"<div>第{n}办公室工作日开放</div>" for n in range(template)) + f"<h1>{name}</h1><p>{body}"

    closed_names = []
    crawl(serve({"/": page("home", *NAMES), "*": answer}).url)
    closed_names += NAMES[:blocked]
    assert (bool(again().held), "通知" in stored()["/oolong"].puredata) == (is_held, is_held)


@pytest.mark.parametrize("redirects", [True, False])
def test_pages_that_move_and_gain_a_footer_are_not_held(store, serve, redirects):
    def with_footer(request):
        body = store.body(request.path.removeprefix("/new"))
        return body and body + "<p>Moved here</p>" * ("item" in request.path)

    if redirects:
        store.faults = {"/item/.*": lambda request: redirect(f"/new{request.path}", 301), "/new/.*": with_footer}
    else:
        saving.apply(Site.objects.get(), Edit(start_urls=[serve({"*": with_footer}).url]), None)
    assert (again().held, Page.objects.count(), Record.objects.count()) == ("", 13, 12)
    assert history(records("title")["oolong"]) == [["price", "5"]]


def test_each_lookup_of_staged_changes_uses_an_index_on_what_it_looks_for(store):
    """Without one, each batch would read all that the crawl has staged so far."""
    if connection.vendor != "sqlite":
        # MySQL plans by what the tables hold, and rightly scans ones as small as these.
        pytest.skip("SQLite's planner is the one that needs help")
    store.texts = {name: f"{text}</p><p>In stock." for name, text in store.texts.items()} | {"hojicha": "Roasted."}
    store.prices = dict.fromkeys(store.texts, 7)
    with CaptureQueriesContext(connection) as queries:
        again()
    lookup = r'WHERE .*"crawls_(?:record)?change"\."(key|page_key|page_digest|record_id|digest|canonical_digest)" IN'
    found = [(match[1], query["sql"]) for query in queries if (match := re.search(lookup, query["sql"]))]
    with connection.cursor() as cursor:
        for column, sql in found:
            assert f" {column}=?" in str(cursor.execute(f"EXPLAIN QUERY PLAN {sql}").fetchall()), sql
    assert len({column for column, _ in found}) == 6


def test_pages_that_differ_in_their_own_numbers_are_no_maintenance_page(serve):
    paths = [f"/{number}" for number in range(1, 7)]
    site = serve({"/": page("home", *paths), "*": lambda request: page(f"Book {request.path[1:]} costs 100")})
    crawl(site.url)
    for text in ("Book {} costs 250", "Volume {} is sold out"):
        site.routes["*"] = lambda request, text=text: page(text.format(request.path[1:]))
        assert (again().held, stored()["/3"].puredata) == ("", text.format(3))


def test_a_hold_keeps_back_no_small_edit_and_no_real_new_page(store):
    store.texts["gyokuro"] = "All about gyokuro, and how to brew it.</p><p>In stock."
    store.texts["hojicha"] = "Roasted."
    store.faults = {f"/item/{name}": closed("clock") for name in NAMES[:4]}
    assert again().held.startswith("4 different pages")
    assert ("In stock" in stored()["/item/gyokuro"].puredata, "/item/hojicha" in stored()) == (True, True)


def test_accepting_a_move_to_one_page_stores_that_page(store, client, admin):
    store.faults = {"/(item|closed).*": closed("redirect")}
    saving.apply(Site.objects.get(), Edit(options={"rules": rules(ITEM_RULE | {"allow": "item|closed"})}), None)
    again()
    answer(client, site_page(client), "accept")
    assert (stored().keys(), records("title").keys()) == ({"/", "/closed"}, {"Back soon"})


def test_a_page_is_not_lost_when_all_others_are_sent_to_a_copy_of_it(serve):
    site = serve({"/": page("home", "/a", "/b", "/c", "/contact-us"), "*": lambda request: page(request.path)})
    crawl(site.url)
    site.routes |= {"/x": page("/contact-us"), **dict.fromkeys(["/a", "/b", "/c"], redirect("/x"))}
    assert again().held
    applying.settle(Site.objects.get(), accept=False)
    assert {each.puredata for each in stored().values()} >= {"/a", "/b", "/c", "/contact-us"}


def test_a_cancelled_crawl_rewrites_nothing(store):
    def edit_and_pause(request):
        control.pause(Crawl.objects.latest("pk"))
        return "<h1>Back soon</h1>"

    before, store.faults = snapshot()[0], {"/item/oolong": edit_and_pause}
    paused = again()
    assert paused.changes.filter(state="pending").count() == 1
    control.cancel(paused)
    apply_all()
    assert (snapshot()[0], Record.objects.count(), "oolong" in records("title")) == (before, 12, True)


def test_a_rewrite_can_be_undone_with_its_records_and_so_can_the_undoing(store, client, admin):
    store.faults = {"/item/oolong": "<h1>Defaced</h1>"}
    change = again().changes.get()
    client.post(f"/changes/{change.pk}/")
    assert ("brew" in stored()["/item/oolong"].puredata, records("title")["oolong"].values["price"]) == (True, "6")
    assert applying.restore(Change.objects.latest("pk"))
    assert stored()["/item/oolong"].puredata == "Defaced"


@pytest.mark.parametrize("threads", [1, 10])
def test_an_edited_page_keeps_its_place_before_its_copy(serve, threads):
    text = {"now": "first " * 50}
    site = serve({"/": page("home", "/a/index.html", "/a/"), "*": lambda request: page(text["now"])})
    crawl(site.url, threads=threads)
    text["now"] = "second " * 50
    done = again()
    assert (outcomes(done)["/a/"], outcomes(done)["/a/index.html"]) == ("changed", "duplicate")
    assert (stored().keys(), stored()["/a/"].puredata[:6]) == ({"/", "/a/"}, "second")


@pytest.mark.parametrize("folder", ["", "a-longer-address/"])
def test_a_site_at_a_new_address_keeps_every_page_and_record(store, serve, folder):
    before = {title: (record.pk, record.history) for title, record in records("title").items()}
    moved = serve({"*": store.answer})
    store.faults = {f"/{folder}": store.body("/")}
    saving.apply(Site.objects.get(), Edit(start_urls=[moved.url + folder]), None)
    assert again().held == ""
    assert [each.url.startswith(moved.url) for each in (*Page.objects.all(), *Record.objects.all())] == [True] * 25
    assert {title: (record.pk, record.history) for title, record in records("title").items()} == before


def test_a_wrong_address_removes_nothing_and_mending_it_drops_what_was_held(store, serve):
    before, site = snapshot(), Site.objects.get()
    other = serve({"/": page("parked", *(f"/item{n}" for n in range(20))), "*": lambda request: page(request.path)})
    saving.apply(site, Edit(start_urls=[other.url]), None)
    assert "remove 13 of the site's 13 pages" in again().held
    saving.apply(site, Edit(start_urls=[store.url]), None)
    applying.settle(site, accept=True)
    apply_all()
    assert (snapshot()[0][:13], snapshot()[1]) == before
