"""Pins, hidden pages, weights and collections."""

from datetime import date, timedelta

import pytest
from django.contrib.auth.models import User

from crawls.changes import applying
from crawls.models import Page, Site
from search.query.filters import Filters
from tests.support.crawling import add_pages, found, search, update_index

pytestmark = pytest.mark.usefixtures("db")


def site(name, access="public"):
    return Site.objects.create(name=name, start_urls=[f"http://{name}/"], access=access)


def test_pins_come_first_in_their_order_and_no_page_comes_twice(api):
    add_pages({f"tea{number}": f"green tea, sort {number}" for number in range(25)} | {"shop": "Opening hours"})
    last = found("green tea")[-1]
    for name in ("shop", last, "shop"):
        api("post", "pins", query="Green  Tea", url=f"docs.test/{name}")
    listed = [item for offset in (0, 10, 20) for item in search("green ｔea", limit=10, offset=offset).items]
    assert [item.url[17:] for item in listed if item.pinned] == [item.url[17:] for item in listed[:2]] == ["shop", last]
    assert len({item.id for item in listed}) == len(listed) == search("green tea").total == 26
    assert search("green tea", fold=True).items[0].pinned
    assert "shop" not in found("green") + found("green tea", by_date=True) + found("green tea -hot")
    assert found("green tea", filters=Filters(type="pdf")) == []


def test_a_pin_needs_no_match_outlives_its_page_and_can_be_edited(api):
    pages = {"shop": "Opening hours", "other": "zebra crossing"}
    add_pages(pages)
    pin = api("post", "pins", query="zebras x", url="http://docs.test/shop")
    applying.delete_pages(list(Page.objects.values_list("pk", flat=True)))
    update_index()
    assert search("zebras x").items == []
    add_pages(pages)
    assert found("zebras x") == ["shop"]
    api("patch", f"pins/{pin['id']}", query="买茶")
    assert (found("zebras x"), found("买茶")) == ([], ["shop"])
    assert "No stored page" in api("post", "pins", status=400, query="a", url="docs.test/none")["error"]


def test_a_hidden_page_leaves_results_counts_suggestions_and_feeds_until_it_is_shown_again(api, client):
    pages = {"old": {"headline": "Tea prices 2009", "puredata": "tea"}, "new": "tea"}
    add_pages(pages)
    hidden = api("post", "hidden-pages", url="docs.test/old")
    assert found("tea") == ["new"]
    add_pages(pages)
    assert (search("tea").total, client.get("/suggest?q=tea pri").json()[1]) == (1, [])
    assert "/old" not in client.get("/?q=tea&format=atom").text
    assert api("get", "explain?url=docs.test/old")["outcome"] == "hidden"
    api("delete", f"hidden-pages/{hidden['id']}", status=204)
    update_index()
    assert search("tea").total == 2


def test_a_site_can_weigh_more_or_less_even_from_far_down(api):
    add_pages({f"a{number}": f"tea tea, sort {number}" for number in range(40)}, site("a.test"))
    light = add_pages({"b": "We also sell tea, and much else besides."}, site("b.test"))
    assert found("tea")[-1] == "b"
    api("post", "weights", site=light.pk, weight=4)
    assert found("tea")[0] == "b"
    api("post", "weights", site=light.pk, weight=0.25)
    assert (found("tea")[-1], api("get", "weights")["count"]) == ("b", 1)


def test_collections_are_tabs_with_counts_and_a_filter(api, client):
    teaching, library, secret = site("a.test"), site("b.test"), site("c.test", "users")
    add_pages({"1": "tea", "2": "more tea"}, teaching)
    add_pages({"3": "tea room"}, library)
    add_pages({"4": "tea budget"}, secret)
    for name, sites in {"Teaching": [teaching], "Services": [library, secret], "Board": [secret]}.items():
        api("post", "collections", name=name, sites=[each.pk for each in sites])
    client.logout()
    for asked, total in (("", 3), ("services", 1), ("Board", 0), ("none", 0)):
        answer = client.get("/api/search", {"q": "tea", "collection": asked}).json()
        counts = {each["label"]: each["pages"] for each in answer["filters"]["collection"]}
        assert (answer["total"], counts) == (total, {"Teaching": 2, "Services": 1}), asked
    shown = client.get("/?q=tea&collection=Teaching").text
    assert ('aria-current="page">Teaching <small>2' in shown, "All <small>3" in shown, "Board" in shown) == (
        True,
        True,
        False,
    )


def test_a_period_counts_back_from_today(admin, client):
    add_pages(
        {str(days): {"puredata": "tea", "published": date.today() - timedelta(days)} for days in (2, 20, 200, 999)}
    )
    totals = [client.get(f"/api/search?q=tea&period={name}").json()["total"] for name in ("week", "month", "year", "")]
    assert totals == [1, 2, 3, 4]


def test_only_staff_tune_and_only_within_the_sites_that_they_may_search(api, client, crawler):
    root = User.objects.create_superuser("root")
    closed, opened = site("board.test", "groups"), site("a.test")
    add_pages({"pay": "salaries"}, closed)
    pin = api("post", "pins", user=root, query="tea", url="board.test/pay")
    api("post", "weights", user=root, site=closed.pk, weight=2)
    mixed = api("post", "collections", user=root, name="All", sites=[closed.pk, opened.pk])
    assert api("get", "search?q=tea")["total"] == 0
    assert [api("get", kind)["items"] for kind in ("pins", "weights")] == [[], []]
    api("delete", f"pins/{pin['id']}", status=404)
    api("post", "hidden-pages", status=400, url="board.test/pay")
    api("post", "weights", status=400, site=closed.pk, weight=1)
    assert api("patch", f"collections/{mixed['id']}", name="Both")["sites"] == [opened.pk]
    assert len(api("get", f"collections/{mixed['id']}", user=root)["sites"]) == 2
    client.force_login(crawler)
    for kind in ("synonyms", "pins", "hidden-pages", "weights", "collections"):
        api("get", kind, status=403, user=crawler)
        assert client.get(f"/portal/{kind}/").status_code == 403


def test_an_address_that_two_sites_have_is_hidden_and_shown_again_in_both(api):
    first, second = add_pages({"a": "tea"}), site("other.test")
    twin = Page.objects.get()
    twin.pk, twin.site = None, second
    twin.save()
    hidden = api("post", "hidden-pages", url=f"http://{first.name}/a")
    assert api("patch", f"hidden-pages/{hidden['id']}", url=hidden["url"]) == hidden
    assert len(api("get", "hidden-pages")["items"]) == 2
    api("delete", f"hidden-pages/{hidden['id']}", status=204)
    assert api("get", "hidden-pages")["items"] == []
