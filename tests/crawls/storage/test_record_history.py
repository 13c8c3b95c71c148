"""A record stays the same record, with its history, wherever it stands and whatever befalls its page."""

import json
import re

import pytest

from crawls import control
from crawls.changes import applying
from crawls.models import Record, Site
from crawls.reports import crawl_report
from crawls.sites import saving, site_file
from crawls.sites.edits import Edit
from tests.support.crawling import crawl, finish
from tests.support.server import Reply, page, redirect
from tests.support.shop import SITE_FILE, shop
from tests.support.store import ITEM_RULE, ROW_RULE, Store, apply_all, history, records, rules, snapshot

pytestmark = pytest.mark.usefixtures("db")

KEYS = {
    "sku": {"stock": "i", "sku": "b"},
    "first field": {"name": "b", "stock": "i"},
    "link": {"stock": "i", "link": {"css": "b", "type": "url"}},
}


def again(*new_rules):
    if new_rules:
        saving.apply(Site.objects.get(), Edit(options={"rules": rules(*new_rules)}), None)
    return finish(control.start(Site.objects.get())[0])


def identities():
    return {record.pk: (record.values, history(record), record.first_seen) for record in Record.objects.all()}


@pytest.fixture
def store(serve):
    made = Store(serve, size=4)
    crawl(made.url, rules=rules(ITEM_RULE), retries=0)
    made.prices["oolong"] = 6
    again()
    return made


def with_lists(serve, rule, *lists, threads=10):
    """Crawled twice. The row `a` has had another stock."""
    made = Store(serve, size=0)
    made.lists = [rows | ({"a": 9} if "a" in rows else {}) for rows in lists]
    crawl(made.url, rules=rules(rule), retries=0, threads=threads)
    made.lists = list(lists)
    again()
    return made


@pytest.mark.parametrize(
    "fault",
    [Reply(status=500), Reply(status=0), None, "<h1>Back soon</h1>", Reply('{"error": 1}', type="application/json")],
    ids=["500", "hangs up", "404", "html", "no value"],
)
def test_known_prices_stay_when_their_service_fails_and_a_retry_refreshes_them(store, fault):
    before, store.faults = identities(), {"/price.*": fault}
    done = again()
    assert identities() == before
    assert all(record.problems["price"].startswith("Not refreshed. ") for record in Record.objects.all())
    store.faults, store.prices["oolong"] = {}, 7
    if done.failed:
        control.retry_failures(done)
    finish(done) if done.failed else again()
    assert history(records("title")["oolong"]) == [["price", "5"], ["price", "6"]]
    assert [record.problems for record in Record.objects.all()] == [{}] * 4


@pytest.mark.parametrize("is_stored", [True, False])
@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("direction", [1, -1])
def test_rows_that_move_to_another_page_are_the_same_records(serve, key, direction, is_stored):
    rule = ROW_RULE | {"fields": KEYS[key], "store": is_stored}
    store = with_lists(serve, rule, *[{"a": 1, "b": 1, "c": 1, "d": 1}, {"e": 1}][::direction], threads=1)
    before = identities()
    assert sum(len(entries) for _, entries, _ in before.values()) == 1
    store.lists = [{"d": 1}, {"a": 1, "b": 1, "c": 1, "e": 1}][::direction]
    assert again().held == ""
    assert identities() == before


@pytest.mark.parametrize(("key", "stocks"), [("first field", ["1", "2"]), ("sku", ["1"])])
def test_equal_first_fields_on_two_pages_are_two_records_but_equal_skus_are_one(serve, key, stocks):
    with_lists(serve, ROW_RULE | {"fields": KEYS[key]}, {"x": 1}, {"x": 2})
    found = sorted((record.values["stock"], record.history) for record in Record.objects.all())
    assert found == [(stock, []) for stock in stocks]


def test_a_list_and_a_page_with_one_sku_make_one_record_that_does_not_flip(serve):
    store = Store(serve, size=1)
    store.lists = [{"oolong": 3}]
    detail = {"allow": "item", "record": "row", "fields": {"sku": "h1", "about": "p"}}
    crawl(store.url, rules=rules(ROW_RULE, detail), retries=0)
    for faults in ({}, {"/item/.*": Reply(status=500)}, {"/list/.*": Reply(status=500)}):
        store.faults = faults
        again()
        record = Record.objects.get()
        assert (record.values, record.history) == ({"sku": "oolong", "stock": "3", "about": store.texts["oolong"]}, [])


def test_a_row_is_not_removed_while_a_page_of_its_list_fails_and_comes_back_with_its_history(serve):
    store = with_lists(serve, ROW_RULE, {"a": 1, "b": 1}, {"c": 1})
    before = identities()
    store.lists, store.faults = [{"b": 1}, {"a": 1, "c": 1}], {"/list/1": Reply(status=500)}
    again()
    assert identities() == before
    store.lists, store.faults = [{"b": 1}, {"c": 1}], {}
    again()
    assert records("sku").keys() == {"b", "c"}
    store.lists = [{"b": 1}, {"a": 1, "c": 1}]
    again()
    assert identities() == before


def test_a_list_page_that_gives_no_rows_spares_the_others_for_one_crawl(serve):
    store = with_lists(serve, ROW_RULE, {"a": 1, "b": 1}, {"c": 1})
    store.lists, store.faults = [{"b": 1}, {"a": 1, "c": 1}], {"/list/1": "Too many requests"}
    assert "stay as they were: 2." in " ".join(crawl_report.notes(again()))
    again()
    assert records("sku").keys() == {"b", "c"}


def test_a_crawl_that_stops_at_its_page_limit_still_drops_the_rows_of_pages_that_it_read(serve):
    store = Store(serve, size=0)
    for rows in ("abcdef", "bcdefg"):
        store.lists = [dict.fromkeys(rows, 1), {"x": 1}, {"y": 1}]
        assert "page_limit" in crawl(store.url, rules=rules(ROW_RULE), max_pages=2, threads=1).counts
    assert records("sku").keys() == set("bcdefg")


def test_rows_that_link_to_other_hosts_are_told_apart_by_those(serve):
    firms = ["http://acme.test/", "http://bolt.test/"]
    store = with_lists(serve, ROW_RULE | {"fields": KEYS["link"]}, dict.fromkeys(firms, 1))
    before, store.lists = identities(), [dict.fromkeys(["http://aaa.test/", *firms], 1)]
    again()
    assert {pk: identities()[pk] for pk in before} == before


def test_a_batch_loads_no_rows_of_other_pages_that_only_share_its_first_field(serve, monkeypatch):
    store = with_lists(serve, ROW_RULE | {"fields": KEYS["first field"]}, *({"Berlin": n} for n in range(30)))
    loaded, load = [], Record.from_db
    monkeypatch.setattr(Record, "from_db", lambda *args: loaded.append(1) or load(*args))
    finish(control.fetch_now(Site.objects.get(), f"{store.url}list/3"))
    assert len(loaded) == 1


def test_records_of_pages_that_are_not_stored_follow_a_new_address_even_as_they_change(serve):
    store = Store(serve, size=4)
    crawl(store.url, rules=rules(ITEM_RULE | {"store": False}))
    before = {title: record.pk for title, record in records("title").items()}
    store.texts["oolong"], store.prices["oolong"] = "Now roasted.", 6
    saving.apply(Site.objects.get(), Edit(start_urls=[serve({"*": store.answer}).url]), None)
    again()
    assert sorted(Record.objects.values_list("pk", flat=True)) == sorted(before.values())
    assert history(records("title")["oolong"]) == [["price", "5"]]


def test_a_page_that_is_not_stored_is_checked_when_nothing_links_to_it_any_more(serve):
    site = serve({"*": shop})
    saved = site_file.parse(SITE_FILE.replace("ORIGIN", site.origin)).values["rules"]
    crawl(site.url + "books/", rules=rules(saved[0], saved[1] | {"store": False}), depth=None)
    before = identities()
    site.routes |= {"/books/": page("No categories today"), "/books/book/2.html": None}
    again()
    assert identities() == {pk: each for pk, each in before.items() if each[0]["id"] != "2"}


def test_a_record_with_an_id_does_not_give_way_to_an_error_page_without_one(serve):
    store = Store(serve, size=4)
    crawl(store.url, rules=rules({"allow": "item", "fields": {"sku": "p", "name": "h1"}}))
    before, store.faults = identities(), {"/item/oolong": "<h1>系统维护中</h1>"}
    again()
    assert identities() == before


def test_a_retry_keeps_the_new_rows_that_are_held(serve):
    store = with_lists(serve, ROW_RULE, dict.fromkeys("abcdefghij", 1))
    store.lists, store.faults = [{"x": 1, "y": 1}], {"/": store.body("/") + "<a href=/list/9></a>"}
    control.retry_failures(done := again())
    assert (bool(finish(done).held), len(records("sku"))) == (True, 10)
    applying.settle(Site.objects.get(), accept=True)
    apply_all()
    assert records("sku").keys() == {"x", "y"}


def test_a_change_of_a_record_alone_can_be_undone_by_those_who_may_crawl_its_site(serve, client, crawler):
    store = with_lists(serve, ROW_RULE | {"store": False}, {"a": 1, "b": 1, "c": 1})
    store.lists = [{"b": 2, "c": 1}]
    listed = client.get(f"/crawls/{again().pk}/changes/").text
    buttons = re.findall(r"/record-changes/\d+/restore/", listed)
    Site.objects.update(access="groups")
    assert [client.post(button).status_code for button in buttons] == [404, 404]
    Site.objects.update(access="users")
    for button in buttons * 2:
        client.post(button)
    assert {sku: history(record) for sku, record in records("sku").items()} == {
        "a": [["stock", "9"]],
        "b": [["stock", "1"], ["stock", "2"]],
        "c": [],
    }


def test_a_list_of_the_latest_rolls_over_but_one_that_collapses_is_held(serve):
    store = with_lists(serve, ROW_RULE, dict.fromkeys("abcde", 1))
    store.lists = [dict.fromkeys("fghij", 1)]
    assert (again().held, set(records("sku"))) == ("", set("fghij"))
    before, store.lists = snapshot(), [{"Contact us": 0}]
    assert again().held == "The crawl would remove 5 of the site's 5 records."
    applying.settle(Site.objects.get(), accept=False)
    assert snapshot() == before
    again()
    applying.settle(Site.objects.get(), accept=True)
    apply_all()
    assert records("sku").keys() == {"Contact us"}


@pytest.mark.parametrize(
    "edited",
    [{"record": "tea"}, {"fields": ITEM_RULE["fields"] | {"id": "h1"}}],
    ids=["renamed kind", "new id field"],
)
def test_history_outlasts_an_edit_of_the_rule(store, edited):
    before = records("title")["oolong"]
    assert again(ITEM_RULE | edited).held == ""
    after = records("title")["oolong"]
    assert (Record.objects.count(), after.pk, after.history) == (4, before.pk, before.history)
    assert after.kind == edited.get("record", "item")


def test_rows_keep_their_history_when_they_move_as_their_kind_is_renamed(serve):
    store = with_lists(serve, ROW_RULE, {"a": 1, "b": 1}, {"c": 1})
    before, store.lists = identities(), [{"b": 1}, {"a": 1, "c": 1}]
    again(ROW_RULE | {"record": "货品"})
    assert (identities(), {record.kind for record in Record.objects.all()}) == (before, {"货品"})


@pytest.mark.parametrize("way_back", ["crawl", "restore"])
@pytest.mark.parametrize(
    "fault", [None, Reply(status=410), "<meta name=robots content=noindex><h1>oolong</h1>", redirect("/item/assam")]
)
def test_a_record_leaves_with_its_page_and_comes_back_with_it(store, fault, way_back):
    before, store.faults = identities(), {"/item/oolong": fault, "/item/assam": Reply(status=204)}
    done = again()
    assert records("title").keys() == {"jasmine", "sencha", "matcha"}
    store.faults = {}
    again() if way_back == "crawl" else applying.restore(done.changes.get())
    assert identities() == before


def test_a_long_float_is_kept_exactly_and_makes_no_history(serve):
    numbers = [0.9999999999999999, 121.47370100000001, 31.230416000000002, 925.7999999999999, 0.1234567890123456]
    body = json.dumps([{"id": place, "n": number} for place, number in enumerate(numbers)])
    site = serve({"/": Reply(body, type="application/json")})
    for _ in range(2):
        crawl(
            site.url, rules=rules({"each": "@", "fields": {"id": {"json": "id"}, "n": {"json": "n", "type": "number"}}})
        )
    assert [(record.values["n"], record.history) for record in Record.objects.order_by("pk")] == [
        (n, []) for n in numbers
    ]


def test_a_very_long_field_can_be_sorted_on_downloaded_and_changed(serve, client, admin):
    site = serve({"/": page("home", "/c", "/a", "/b"), "*": lambda request: page(request.path[1] + "茶 " * 72_000)})
    rule = {"allow": "/[abc]$", "record": "law", "fields": {"text": "p"}}
    table = f"/sites/{crawl(site.url, rules=rules(rule)).site_id}/records/"
    site.routes["/a"] = page("d" + "茶 " * 72_000)
    again()
    lines = client.get(f"{table}?sort=-text").context["lines"]
    assert [(record.values["text"][0], len(record.history)) for record, _ in lines] == [("d", 1), ("c", 0), ("b", 0)]
    assert len(client.get(f"{table}?format=jsonl").getvalue().splitlines()) == 3
    assert client.get(f"/api/sites/{Site.objects.get().pk}/records").json()["count"] == 3
    assert client.get("/admin/crawls/record/").status_code == 200
