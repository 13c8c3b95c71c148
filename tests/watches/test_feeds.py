import feedparser

from crawls.models import Site
from tests.support.crawling import add_pages
from tests.watches.conftest import crawl_again
from watches.models import Feed


def entries(client, path, **asked):
    feed = feedparser.parse(client.get(path, asked).content)
    assert (feed.bozo, feed.version) == (False, "atom10")
    return feed.entries


def test_a_search_is_a_feed_of_its_articles_newest_first(tenders, client):
    tenders.publish("电梯")
    tenders.publish("电梯&lt;script&gt;x()&lt;/script&gt;", more="\x0b\uffff")
    crawl_again()
    assert entries(client, "/", q="电梯", format="atom") == []
    Site.objects.update(access="public")
    found = entries(client, "/", q="电梯", format="atom")
    assert [each.link for each in found] == [f"{tenders.server.url}notice/{number}.html" for number in (14, 13)]
    assert ("&lt;script&gt;" in found[0].summary, found[1].published[:10]) == (True, "2026-03-14")
    assert entries(client, "/", q="电梯", type="pdf", format="atom") == []


def test_a_new_page_with_no_date_is_not_hidden_by_many_old_ones(db, admin, client):
    add_pages({f"old{number}": "tea" for number in range(60)}, published="2020-01-01")
    add_pages({"new": "tea"})
    found = entries(client, "/", q="tea", format="atom")
    assert (len(found), found[0].link) == (50, "http://docs.test/new")


def test_a_sites_feed_has_each_change_and_only_crawlers_see_removals(tenders, crawler, client):
    path = f"/sites/{tenders.id}/changes.atom"
    assert entries(client, path) == []
    tenders.publish("电梯")
    tenders.edit(2, "本项目暂停。")
    del tenders.notices[1]
    crawl_again()
    before = {each.title.split()[0]: each.id for each in entries(client, path)}
    assert sorted(before) == ["[Changed]", "[New]", "[Removed]"]
    tenders.edit(2, "本项目恢复。")
    crawl_again()
    assert entries(client, path)[0].id not in before.values()
    client.logout()
    assert client.get(path).status_code == 404
    Site.objects.update(access="public")
    assert len(entries(client, path)) == 2


def test_a_private_feed_has_its_owners_access_until_it_is_revoked(tenders, crawler, client):
    for asked in ("q=路灯", "q=路灯", f"site={tenders.id}"):
        client.post(f"/feeds/new/?{asked}")
    search, changes = (feed.get_absolute_url() for feed in Feed.objects.order_by("pk"))
    assert search in client.get("/watches/").text
    client.logout()
    assert (len(entries(client, search)), entries(client, changes)) == (1, [])
    Site.objects.update(access="groups")
    assert (entries(client, search), client.get(changes).status_code) == ([], 404)
    client.force_login(crawler)
    client.post(f"/feeds/{Feed.objects.earliest('pk').pk}/revoke/")
    assert client.get(search).status_code == 404
