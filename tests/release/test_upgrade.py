"""What the release stored survives an upgrade, and crawling goes on from it.

These tests see only what users see, so they hold whatever becomes of the tables. Starting the product takes seconds,
so each test does several things.
"""

from operator import itemgetter
from urllib.error import HTTPError
from urllib.parse import quote

import pytest

from tests.release.client import Client
from tests.release.released import FOLDER, PASSWORD, SITE_IDS, Released, json_lines
from tests.release.web import ARCHIVE, MARKET, OFFICE, SHOP_AUTH, SHOP_COOKIE, SHOP_KEY, WIKI
from tests.support.waiting import eventually

NAMESAKES = "127.0.0.3 +1"


def cut_to(old, new):
    """An answer without the keys that were added since the release."""
    if "items" in old:
        assert new["count"] == old["count"], new
        return {"items": list(map(cut_to, old["items"], new["items"])), "count": new["count"]}
    return {key: new[key] for key in old}


def without(key, rows):
    return [{name: value for name, value in row.items() if name != key} for row in rows]


def records(api, site):
    """All of a site's records, less the one thing that every crawl changes."""
    return without("last_seen", api.items(f"sites/{SITE_IDS[site]}/records"))


def pages(api, site):
    listed = api.items(f"sites/{SITE_IDS[site]}/pages")
    return {page["url"]: api.get(f"pages/{page['id']}") for page in listed}


def wait_for_articles(product):
    """They are found in the background, and only then do the pages stand still."""
    eventually(lambda: not product.sql("SELECT url FROM crawls_page WHERE headline = ''"))


def last_crawl(api, site):
    return api.items(f"sites/{SITE_IDS[site]}/crawls")[0]


def changes(api, crawl):
    return api.items(f"crawls/{crawl['id']}/changes")


def signed_in(product, username):
    browser = Client(product)
    browser.submit("/login/", username=username, password=PASSWORD)
    return browser


def test_everything_is_still_there(product, released, admin_api):
    check_the_api_answers_as_the_release_did(released, admin_api)
    check_pages_are_whole(product, released)
    check_pages_are_found(released, admin_api)
    check_pages_gain_their_articles(admin_api)
    # Finding the articles has made no page count as changed.
    check_the_api_answers_as_the_release_did(released, admin_api)
    check_access(product, released)
    check_earlier_versions(product, admin_api)


def check_the_api_answers_as_the_release_did(released, api):
    """Sites, options, the schedule, pages, records with their history, crawls, visits and changes."""
    assert [site["id"] for site in api.items("sites")] == list(SITE_IDS.values())
    for path, old in released.answers().items():
        new = cut_to(old, api.get(path))
        if path == f"sites/{SITE_IDS['hr']}":
            # An upgrade may tell it from its namesake.
            new["name"] = new["name"][: len(NAMESAKES)]
        assert new == old, path


def check_pages_are_whole(product, released):
    exported = [(page["url"], page["html"], page["puredata"]) for page in json_lines(released.read("pages.jsonl"))]
    assert sorted(product.sql("SELECT url, html, puredata FROM crawls_page")) == sorted(exported)


def check_pages_are_found(released, api):
    # The index is no part of a backup. The server builds it, and this is the last page that it comes to.
    eventually(lambda: api.search("Almanac"))
    for page in json_lines(released.read("pages.jsonl")):
        assert page["url"] in api.search(page["title"])
    assert api.search("青溪图书馆") == [OFFICE + "news/library"]
    [in_pdf] = api.get(f"search?q={quote('借阅人数')}")["results"]
    assert in_pdf["link"] == OFFICE + "news/report.pdf#page=2"
    assert api.search("maintenance") == []


def check_pages_gain_their_articles(api):
    """With no crawl, since the sites are not even served."""
    eventually(lambda: all(page["article"] for page in pages(api, "hr").values()))
    eventually(lambda: pages(api, "news")[OFFICE + "news/library"]["article"])


def check_access(product, released):
    visitor = Client(product)
    crawler = Client(product, released.token("lin"))
    hr_member = Client(product, released.token("mei"))
    everyone = (visitor, crawler, hr_member)
    assert [bool(each.search("Bulletins")) for each in everyone] == [True, True, True]
    assert [bool(each.search("Walden")) for each in everyone] == [False, True, True]
    assert [bool(each.search("工资表")) for each in everyone] == [False, False, True]
    assert [site["id"] for site in crawler.items("sites")] == [id for name, id in SITE_IDS.items() if name != "hr"]
    with pytest.raises(HTTPError, match="403"):
        hr_member.get("sites")


def check_earlier_versions(product, api):
    browser = signed_in(product, "lin")
    by_kind = {change["kind"]: change["id"] for change in changes(api, last_crawl(api, "news"))}
    assert "Closed on Mondays" in browser.page(f"/versions/{by_kind['changed']}/")
    assert api.search("lantern") == []
    browser.submit(f"/changes/{by_kind['removed']}/")
    assert "The lantern fair is in spring" in pages(api, "news")[OFFICE + "news/fair"]["html"]
    assert eventually(lambda: api.search("lantern")) == [OFFICE + "news/fair"]


def test_crawling_goes_on(product, sites, admin_api):
    check_the_unfinished_crawl_ends(sites, admin_api)
    wait_for_articles(product)
    check_unchanged_sites_stay_as_they_are(admin_api)
    # Now the pages are read again, rather than recalled from what the release noted about them.
    sites.sends_etags = False
    check_unchanged_sites_stay_as_they_are(admin_api)
    check_a_new_price_is_one_entry_of_history(sites, admin_api)


def check_the_unfinished_crawl_ends(sites, api):
    crawl = last_crawl(api, "market")
    [waiting] = records(api, "market")
    assert crawl["queued"] == 2
    assert "price" not in waiting["values"]
    sites.market_is_open.set()
    assert api.wait_for_crawl(crawl["id"])["failed"] == 0
    filled, added = records(api, "market")
    assert filled == waiting | {"values": waiting["values"] | {"price": "3.00"}, "problems": {}}
    assert added["values"] == {"title": "Atlas", "id": "2", "price": "4.00"}
    # The front page is not among them, so the cookie that the others need is the one that the release kept.
    fetched = {request.path.removeprefix(MARKET) for request in sites.requests_to(MARKET)}
    assert fetched - {"robots.txt"} == {"price/1", "book/2", "price/2"}


def check_unchanged_sites_stay_as_they_are(api):
    """The shop and HR answer only to their credentials, so a crawl that finds their pages has sent them."""
    for site in ("shop", "news", "hr"):
        before = (pages(api, site), records(api, site))
        crawl = api.crawl(SITE_IDS[site])
        assert crawl["counts"]["unchanged"] == len(before[0]), crawl
        assert changes(api, crawl) == []
        assert (pages(api, site), records(api, site)) == before


def check_a_new_price_is_one_entry_of_history(sites, api):
    before = records(api, "shop")
    sites.book_prices["1"] = "13.00"
    sites.tea_price = "40"
    api.crawl(SITE_IDS["shop"])
    differing = [(old, new) for old, new in zip(before, records(api, "shop"), strict=True) if old != new]
    assert {new["kind"]: new["values"]["price"] for _, new in differing} == {"book": "13.00", "stock": 40}
    assert len(differing) == 2
    for old, new in differing:
        assert (new["id"], new["first_seen"]) == (old["id"], old["first_seen"])
        assert new["history"][:-1] == old["history"] != []
        assert new["history"][-1][:2] == ["price", old["values"]["price"]]


def test_held_changes_can_be_accepted(admin_api):
    for site in ("archive", "wiki"):
        crawl = last_crawl(admin_api, site)
        assert crawl["held"]
        assert admin_api.post(f"crawls/{crawl['id']}/steer?action=accept")["held"] == ""
    wiki = sorted(pages(admin_api, "wiki"))
    assert len(wiki) == 5
    eventually(lambda: admin_api.search("maintenance") == wiki)
    eventually(lambda: admin_api.search("growing") == [ARCHIVE + "apples"])
    assert sorted(pages(admin_api, "archive")) == [ARCHIVE, ARCHIVE + "apples"]


def test_held_changes_can_be_discarded(product, admin_api):
    wait_for_articles(product)
    for site in ("archive", "wiki"):
        before = (pages(admin_api, site), records(admin_api, site))
        crawl = last_crawl(admin_api, site)
        assert {change["state"] for change in changes(admin_api, crawl)} == {"held"}
        assert admin_api.post(f"crawls/{crawl['id']}/steer?action=discard")["held"] == ""
        assert "held" not in {change["state"] for change in changes(admin_api, crawl)}
        assert (pages(admin_api, site), records(admin_api, site)) == before
    eventually(lambda: {ARCHIVE + "barley", WIKI + "barley"} <= set(admin_api.search("barley")))


def test_the_released_site_file_still_crawls_its_site(product, released, sites):
    expected = json_lines(released.read("records.jsonl"))
    [walden] = [row for row in expected if row.get("title") == "Walden"]
    # Only the file's rules can bring the new price.
    walden["price"] = sites.book_prices["2"] = "21.00"
    credentials = ("--auth", SHOP_AUTH, "--cookie", SHOP_COOKIE, "--header", f"X-Key: {SHOP_KEY}")
    product.run("crawl", "--config", FOLDER / "shop.toml", *credentials)
    exported = json_lines(product.run("export", "--records").stdout)
    assert len(exported) == len(expected)
    assert without("_last_seen", map(cut_to, expected, exported)) == without("_last_seen", expected)


def test_the_released_export_is_still_imported(product):
    export = Released(product).folder / "pages.jsonl"
    product.run("import", export)
    imported = json_lines(product.run("export").stdout)
    content = itemgetter("url", "title", "html", "puredata", "media_type")
    assert set(map(content, imported)) == set(map(content, json_lines(export.read_text(encoding="utf-8"))))
