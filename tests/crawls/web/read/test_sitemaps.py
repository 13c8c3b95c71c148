import gzip

import pytest

from tests.support.crawling import crawl, stored
from tests.support.server import Reply, page

pytestmark = pytest.mark.usefixtures("db")


def urlset(*locations, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>\n {location} </loc></{entry}>" for location in locations)
    return f'\n<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'.encode()


@pytest.fixture
def site(serve):
    return serve({"*": lambda request: page(request.path)})


def test_an_index_is_read_whether_its_children_are_gzip_twice_once_or_not_at_all(site):
    children = (f"{site.url}{name}.xml.gz" for name in "abc")
    site.routes |= {
        "/robots.txt": "Sitemap: /maps/index.xml",
        "/maps/index.xml": Reply(urlset(*children, root="sitemapindex", entry="sitemap"), type="text/xml"),
        "/a.xml.gz": Reply(gzip.compress(urlset(site.url + "a")), type="application/x-gzip"),
        "/b.xml.gz": Reply(gzip.compress(gzip.compress(urlset(site.url + "b"))), headers={"Content-Encoding": "gzip"}),
        "/c.xml.gz": Reply(urlset(site.url + "c?x=1&y=2"), type="application/octet-stream"),
    }
    crawl(site.url, sitemaps=True, depth=1)
    assert {path: page.depth for path, page in stored().items()} == {"/": 0, "/a": 1, "/b": 1, "/c?x=1&y=2": 1}


def test_sitemap_xml_is_tried_only_when_asked_for(site):
    site.routes["/sitemap.xml"] = Reply(urlset(site.url + "orphan", "http://elsewhere.test/"), type="text/xml")
    crawl(site.url)
    assert site.paths == ["/"]
    assert crawl(site.url, sitemaps=True).counts["out_of_scope"] == 1
    assert "/orphan" in stored()


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("text/plain", "\ufeff{0}a\r\n\r\n{0}b\r\n"),
        ("application/rss+xml", "<rss><channel><link>{0}</link><item><link>{0}a</link></item><item><guid>{0}b</guid>"),
        (
            "application/atom+xml",
            '<feed><entry><link rel="edit" href="/x"/><link href="/a"/></entry><entry><link href="b"/>',
        ),
    ],
)
def test_a_list_or_feed_works_as_a_start_url(site, kind, body):
    site.routes["/list"] = Reply(body.format(site.url), type=kind)
    crawl(site.url + "list", depth=1)
    assert sorted(stored()) == ["/a", "/b"]
