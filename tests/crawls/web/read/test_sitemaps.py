import gzip

import pytest

from crawls.web.read import sitemaps
from tests.support.crawling import crawl, stored, visit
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


@pytest.mark.parametrize(
    "declared",
    ['xmlns:i="http://www.google.com/schemas/sitemap-image/1.1"', ""],
    ids=["declared", "undeclared"],
)
def test_pictures_are_not_pages_whatever_their_prefix(declared):
    pictures = "<i:image><i:loc>http://a.test/p.png</i:loc></i:image>" * 5
    pages = [f"http://a.test/?id={number}&x=1" for number in range(10_000)]
    entries = "".join(f"<s:url>{pictures}<s:loc>{url.replace('&', '&amp;')}</s:loc></s:url>" for url in pages)
    xml = f'<s:urlset xmlns:s="http://www.sitemaps.org/schemas/sitemap/0.9" {declared}>{entries}</s:urlset>'
    assert sitemaps.entries(xml) == (pages, [])


def test_a_sitemap_as_a_start_url_has_limits_of_its_own(site):
    padding = b"<!--" + b" " * 1000 + b"-->"
    body = urlset(site.url + "a", site.url + "b").replace(b"<url>", padding * 6000 + b"<url>")
    site.routes["/map.xml"] = Reply(body, type="application/xml")
    site.routes["/large"] = page("x" * len(body))
    done = crawl(site.url + "map.xml", site.url + "large", max_links=1)
    assert (sorted(stored()), visit(done, "/large").outcome) == (["/a", "/b"], "too_large")


@pytest.mark.parametrize(
    "damage",
    [
        "<description>one<br>two</description>",
        "<description>p < 0.05 &nbsp; & more</description>",
        "<title>a <b>c</title><author>x < y \x0b</author>",
        "<description/><media:content url='x'><media:link>http://a.test/no</media:link></media:content>",
        "<category>one<br>two</category>",
    ],
)
def test_damage_in_a_feed_item_leaves_the_later_links_whole(damage):
    later = "<item><link>http://a.test/?b=1&amp;c=2</link><description>x</description></item>"
    last = "<item><link><![CDATA[http://a.test/?d=1&copy=2]]></link></item>"
    feed = f"<rss><channel><item><link>http://a.test/a</link>{damage}</item>{later}{last}</channel></rss>"
    assert sitemaps.entries(feed)[0] == ["http://a.test/a", "http://a.test/?b=1&c=2", "http://a.test/?d=1&copy=2"]


def test_a_feeds_links_stand_under_its_bases():
    feed = (
        '<feed xmlns="http://www.w3.org/2005/Atom" xml:base="../blog/">'
        '<entry xml:base="2026/"><link href="a?x=1&amp;y"/>'
        '<source><link href="http://b.test/"/></source></entry><entry><link href="b"/></entry></feed>'
    )
    found, _sitemaps = sitemaps.entries(feed, "http://a.test/site/feeds/all.xml")
    assert found == ["http://a.test/site/blog/2026/a?x=1&y", "http://a.test/site/blog/b"]
