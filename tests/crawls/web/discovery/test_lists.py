"""Following a list to its end, and saying so when that was not done."""

import pytest

from crawls.models import Crawl
from crawls.web.links import LinkPolicy
from crawls.web.read import extract
from crawls.web.trail import Kind
from crawls.web.types import Source
from tests.support import paged_lists
from tests.support.crawling import crawl, finish, stored
from tests.support.paged_lists import item_paths
from tests.support.server import Reply, page


@pytest.mark.parametrize(
    ("path", "href", "label", "is_list_page"),
    [
        ("/news/", "?page=2", "Next ›", True),
        ("/news/", "index_3.html", "3", True),
        ("/news/page/2/", "/news/page/3/", "Older posts", True),
        ("/xwzx.htm", "/xwzx/41.htm", "[下页]", True),
        ("/12/list.htm", "/12/list2.htm", "<span>下一页</span>&gt;&gt;", True),
        ("/list.jsp?tree=1", "?total=9&PAGENUM=2&tree=1", "<img alt=下一页>", True),
        ("/manual/install.html", "usage.html", "下一页", False),
        ("/news/12.html", "13.html", "Next", False),
        ("/news/12.html", "13.html", "下一篇", False),
        ("/calendar?day=1", "?day=2", "2", False),
    ],
)
def test_only_a_lists_own_pages_count_as_such(path, href, label, is_list_page):
    source = Source("http://a.test" + path, f"<a href='{href}'>{label}</a>".encode())
    [link] = extract.read(source, LinkPolicy()).links
    assert (link.kind == Kind.LIST_PAGE) == is_list_page


@pytest.mark.parametrize(("name", "mend"), [("links", "whole-lists"), ("grid", "render-when-needed")])
def test_a_list_that_was_cut_is_named_and_its_mend_works(renders, serve, client, admin, name, mend):
    site = serve(paged_lists.routes([name, "cms"], items=8, per_page=2))
    first = crawl(site.url)
    assert f"{site.url}{name}/" in first.message
    assert f"--{mend}" in first.message
    assert f'formaction="/crawls/{first.pk}/{mend}/"' in client.get(first.get_absolute_url()).text
    client.post(f"/crawls/{first.pk}/{mend}/")
    assert finish(Crawl.objects.latest("pk")).message == ""
    assert item_paths([name, "cms"], 8) <= stored().keys()


def test_a_mend_is_not_offered_without_a_browser_nor_to_those_who_may_not_crawl(db, serve, client, admin, settings):
    done = crawl(serve(paged_lists.routes(["more"], items=8, per_page=2)).url)
    settings.WEBCRAWL_BROWSER = "no-such-browser"
    assert "render-when-needed/" not in client.get(done.get_absolute_url()).text
    client.logout()
    client.post(f"/crawls/{done.pk}/render-when-needed/")
    assert Crawl.objects.count() == 1


@pytest.mark.parametrize(
    ("html", "advice"),
    [
        (page("text", "/a", head="<meta name=robots content=nofollow>"), "--ignore-robots"),
        (page("text") + "<button onclick=more()>加载更多</button>", "--render-when-needed"),
    ],
)
def test_the_summary_is_the_same_when_the_server_says_that_nothing_has_changed(db, serve, html, advice):
    full = Reply(html, headers={"ETag": "1"})
    site = serve({"/": lambda request: Reply(status=304) if request.headers["If-None-Match"] else full})
    first, second = crawl(site.url), crawl(site.url)
    assert advice in first.message
    assert (second.message, second.visits.get().status) == (first.message, 304)
