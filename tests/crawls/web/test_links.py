"""Encodings, links and redirects."""

import pytest

from tests.support.crawling import crawl, outcomes, stored, visit
from tests.support.server import Reply, page, redirect

pytestmark = pytest.mark.usefixtures("db")


def echo(request):
    return page(request.path)


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (b'<meta charset="gb2312">\xcd\xf5\x88\xd2\x86\xb4', "text/html"),
        (f"<script>{'x=1;' * 800}</script><meta charset=gbk>王堃喆".encode("gbk"), "text/html"),
        ("<meta charset=utf-8>王堃喆".encode("gbk"), "text/html; charset=GB2312"),
        ("王堃喆".encode("utf-16"), "text/html; charset=iso-8859-1"),
    ],
)
def test_a_page_is_decoded_as_a_browser_would(serve, body, kind):
    crawl(serve({"/": Reply(body, type=kind)}).url)
    assert stored()["/"].puredata == "王堃喆"


def test_a_query_is_sent_in_the_pages_own_encoding(serve):
    site = serve({"/": Reply('<a href="/新闻/list?tag=新闻">x</a>'.encode("gbk"), type="text/html; charset=gbk")})
    crawl(site.url)
    assert site.paths[1] == "/%E6%96%B0%E9%97%BB/list?tag=%D0%C2%CE%C5"


@pytest.mark.parametrize(
    ("html", "path"),
    [
        ('<base href="/manual/"><base href="/other/"><a href="intro.html">x</a>', "/manual/intro.html"),
        ('<a href="\n  /a\n.html \t">x</a>', "/a.html"),
        (
            '<a href="http://[your-host]/x">x</a><a href=mailto:a@b.test>m</a><a href=javascript:f()>j</a><a href=/a>',
            "/a",
        ),
        ("""<META CONTENT="0; URL='cn/'" HTTP-EQUIV="Refresh">""", "/blog/cn/"),
        ("<map><area href=a></map>", "/blog/a"),
        ("<frameset><frame src=a></frameset>", "/blog/a"),
        ("<iframe src=a></iframe>", "/blog/a"),
        ("<link rel='Next' href=?p=2><link rel=stylesheet href=s>", "/blog/post?p=2"),
        (r"<script>location.href = '\/a'; location.href = '/b?id=' + id</script>", "/a"),
        ("<td><p onclick=\"window.open('a','_blank')\">x", "/blog/a"),
        ("<a href=\"javascript:openWin('a.asp?id=1')\">x</a>", "/blog/a.asp?id=1"),
        ("<select onchange='location=this.value'><option value=''>go<option value=a.html>a</select>", "/blog/a.html"),
    ],
)
def test_whatever_a_click_leads_to_is_followed(serve, html, path):
    site = serve({"/blog/post": html, "*": echo})
    crawl(site.origin + "/blog/post")
    assert site.paths == ["/blog/post", path]


def test_spellings_of_one_url_are_fetched_once(serve):
    links = ["/faq#price", "/faq#refund", "/p?a=1&b=2", "/p?b=2&a=1", "/p?a=1&b=2&utm_source=x", "/p?a=1&b=2&Skin=red"]
    site = serve({"/": page("", *links), "*": echo})
    crawl(site.url, ignore_param=("skin",))
    assert sorted(site.paths) == sorted(stored()) == ["/", "/faq", "/p?a=1&b=2"]


def test_escapes_are_requested_as_written(serve):
    links = ["/t/a%2Fb", "/t/a/b", "/t/50%25", "/t/%D0%C2%CE%C5", "/t/100%?q=%e4%b8", "/t?123"]
    site = serve({"/": page("", *links), "*": echo})
    crawl(site.url)
    assert sorted(site.paths) == sorted(stored()) == sorted(["/", *links])


def test_a_refresh_inside_noscript_does_not_lose_the_article(serve):
    head = '<noscript><meta http-equiv="refresh" content="0; url=/enable-js"></noscript>'
    crawl(serve({"/": page("the article", head=head)}).url)
    assert stored()["/"].puredata == "the article"


def test_links_resolve_against_where_a_redirect_ended_and_it_costs_no_depth(serve):
    site = serve({"/guide": redirect("/guide/", 301), "/guide/": page("guide", "setup.html"), "*": echo})
    crawl(site.origin + "/guide", depth=1)
    assert {path: page.depth for path, page in stored().items()} == {"/guide/": 0, "/guide/setup.html": 1}


def test_a_redirect_that_sets_a_cookie_and_comes_back_is_no_loop(serve):
    site = serve(
        {
            "/p": lambda request: page("in") if request.headers["Cookie"] == "seen=1" else redirect("/hello"),
            "/hello": redirect("/p", **{"Set-Cookie": "seen=1; Path=/"}),
        }
    )
    assert crawl(site.origin + "/p").failed == 0
    assert list(stored()) == ["/p"]


def test_a_redirect_loop_is_one_failed_visit(serve):
    done = crawl(serve({"/": page("", "/x", "/ok"), "/x": redirect("/y"), "/y": redirect("/x"), "*": echo}).url)
    assert (done.failed, done.counts["bad_redirect"], sorted(stored())) == (1, 1, ["/", "/ok"])


def test_an_endless_chain_of_redirects_ends_at_the_limit(serve):
    site = serve({"*": lambda request: redirect(f"/{len(site.paths)}")})
    assert "--max-redirects" in crawl(site.url, max_redirects=5).message
    assert len(site.paths) == 6


def test_a_location_that_is_not_utf8_is_passed_on_as_it_came(serve):
    site = serve({"/": redirect("/新闻".encode("gbk").decode("latin-1")), "*": echo})
    crawl(site.url)
    assert site.paths == ["/", "/%D0%C2%CE%C5"]


def test_when_the_start_url_has_moved_the_crawl_goes_on_there_and_says_so(serve, settings):
    from ipaddress import ip_network

    from crawls.reports import crawl_report

    settings.WEBCRAWL_ALLOWED_NETWORKS = (ip_network("127.0.0.1/32"),)
    new = serve({"/": page("new", "/a"), "*": echo})
    done = crawl(serve({"/": redirect(new.url, 301)}).url)
    assert new.paths == ["/", "/a"]
    assert new.url in crawl_report.notes(done)[0]


def test_an_inner_redirect_out_of_scope_or_against_robots_is_not_requested(serve):
    other = serve({"*": echo})
    routes = {"/": page("", "/out", "/in"), "/out": redirect(other.origin + "/x"), "/in": redirect("/private")}
    site = serve(routes | {"/robots.txt": "User-agent: *\nDisallow: /private"})
    done = crawl(site.url)
    assert (outcomes(done)["/x"], outcomes(done)["/private"]) == ("out_of_scope", "robots")
    assert (other.requests, sorted(site.paths)) == ([], ["/", "/in", "/out"])


def test_patterns_choose_links_but_never_the_start_url(serve):
    site = serve({"/": page("", "/新闻/1", "/新闻/print", "/shop"), "*": echo})
    done = crawl(site.url, allow=("/新闻/",), deny=("print$",))
    assert site.paths == ["/", "/%E6%96%B0%E9%97%BB/1"]
    assert "--allow" in visit(done, "/shop").reason


def test_a_pattern_that_backtracks_without_end_costs_one_link(serve):
    slow = "/" + "a" * 60 + "!"
    done = crawl(serve({"/": page("", slow, "/b"), "*": echo}).url, deny=(r"/(a|aa|a?)+\1$",))
    assert "Simplify" in visit(done, slow).reason
    assert "/b" in stored()


def test_media_is_skipped_by_extension_or_dropped_after_the_headers(serve):
    radio = Reply(iter(lambda: b"x" * 1024, None), type="audio/mpeg")
    site = serve({"/": page("", "/a.JPG", "/live", "/wiki/File:Map.png"), "/live": radio, "*": echo})
    done = crawl(site.url)
    assert "/a.JPG" not in site.paths
    assert outcomes(done) == {
        "/": "stored",
        "/a.JPG": "not_a_page",
        "/live": "not_a_page",
        "/wiki/File:Map.png": "stored",
    }


def test_noindex_and_nofollow_are_obeyed_in_tags_and_headers(serve):
    routes = {
        "/": page("", "/a", "/b", "/c"),
        "/a": page("a", "/from-a", head="<meta name=ROBOTS content='NoIndex, follow'>"),
        "/b": Reply(page("b", "/from-b"), headers={"X-Robots-Tag": "nofollow"}),
        "/c": Reply(page("c"), headers={"X-Robots-Tag": "otherbot: noindex"}),
    }
    crawl(serve(routes | {"*": echo}).url)
    assert sorted(stored()) == ["/", "/b", "/c", "/from-a"]
