"""Links that only scripts and viewers have, followed without a browser."""

import pytest

from crawls.reports import site_report
from crawls.web import urls
from crawls.web.discovery.script_pagers import PAGES_AHEAD
from crawls.web.links import LinkPolicy
from crawls.web.read import extract
from crawls.web.types import Source
from tests.support.crawling import crawl, outcomes, stored, visit
from tests.support.server import Reply, page, redirect


def found_in(html, path="/news/"):
    reading = extract.read(Source("http://a.test" + path, f"<p>text</p>{html}".encode()), LinkPolicy())
    return [urls.target_of(link.url).removeprefix("/news/") for link in reading.links if not link.outcome]


@pytest.mark.parametrize(
    ("html", "links"),
    [
        ('<script type="text/xml"><record><![CDATA[<a href="art_7.html">七</a>]]></record></script>', ["art_7.html"]),
        ("<xml><record><![CDATA[<a class=x href='art?id=8&amp;copy=1'>八</a>]]></record></xml>", ["art?id=8&copy=1"]),
        ("""<script>document.write('<a href="index_1.html">')</script>""", ["index_1.html"]),
        (r"""<script>document.writeln("<a target=_blank href=\"\/a?b=1\">")</script>""", ["/a?b=1"]),
        (r'<script type=application/json>{"body": "\u003ca href=\"/deep\"\u003e"}</script>', ["/deep"]),
        (
            r'<script>var rows = [{"title": "一", "url": "\/item\/1"}, {link: "?id=2", name: "二"}]</script>',
            ["/item/1", "?id=2"],
        ),
        (
            "<script>urls[i] = './t2026_1.shtml'; showPdf('/__local/a.pdf')</script>",
            ["t2026_1.shtml", "/__local/a.pdf"],
        ),
        ("<textarea hidden><a href=lazy>x</a></textarea><template><a href=later>y</a></template>", ["lazy", "later"]),
        ("<ul><li data-href=/row/1>one</ul><button data-url=/delete/1>Delete this row</button>", ["/row/1"]),
        ('<embed src="a.pdf"><object data="b.pdf"></object><embed src="film.swf">', ["a.pdf", "b.pdf"]),
        ('<object><param name=src value=d.docx></object><div pdfsrc="/e.pdf"></div>', ["d.docx", "/e.pdf"]),
        ('<iframe src="js/viewer.html?file=c.pdf"></iframe>', ["js/viewer.html?file=c.pdf", "js/c.pdf"]),
        ("<a href='/pdfjs/web?file=%2Fget%3Fid%3D3#page=2'></a>", ["/pdfjs/web?file=%2Fget%3Fid%3D3", "/get?id=3"]),
        (
            """<script>html = '<a href="n_' + id + '.html">' + "<a href='" + url + "'>" + `<a href="${u}">`</script>""",
            [],
        ),
        ("<script type=text/template><a href='{{url}}'></a><a href='<%= url %>'></a></script>", []),
        ("<script>$.ajax({url: '/delete.do?id=1', data: {name: 'x'}}); $.post('/vote.php')</script>", []),
        ("<script>$('#head').load('head.html'); go(base + 'rest.html'); suffix = '.html'</script>", []),
    ],
)
def test_literals_and_embedded_documents_are_found(html, links):
    assert found_in(html) == links


TRS = """var currentPage = 0; var countPage = 3;
document.write("<a href=\\"index"+"_" + nextPage + "."+"shtml\\">下一页</a>")"""


@pytest.mark.parametrize(
    ("path", "script", "links"),
    [
        ("", 'createPageHTML(4, 0, "index", "html")', ["index_1.html", "index_2.html", "index_3.html"]),
        ("tzgg_1.shtm", "createPageHTML(3, 1, 'tzgg', 'shtm', 45);", ["tzgg_2.shtm"]),
        ("", "createPageHTML('page_div', 3, 1, 'list', 'shtml', 60)", ["list_2.shtml", "list_3.shtml"]),
        ("", "var n = 2, at = 0; showPages(n, at, 'default', '.jsp')", ["default_1.jsp"]),
        ("", "createPageHTML(1, 0, 'index', 'html')", []),
        ("", "function createPageHTML(count, current, name, extension) {}", []),
        ("", TRS, ["index_1.shtml", "index_2.shtml"]),
        (
            "list.jsp",
            "var totalPage = 3; function go(n) { location = 'list.jsp?page=' + n }",
            ["list.jsp?page=2", "list.jsp?page=3"],
        ),
        ("", "var totalPage = 3; function go(n) { $.get('/api/rows?page=' + n) }", []),
    ],
)
def test_the_pages_of_a_script_pager_are_guessed(path, script, links):
    assert found_in(f"<script>{script}</script>", "/news/" + path) == links


def test_a_long_list_is_guessed_a_stretch_at_a_time_and_costs_no_depth(db, serve):
    pages = 2 * PAGES_AHEAD + 10

    def listing(number):
        return page("", f"/item{number}") + f"<script>createPageHTML({pages + 5}, {number}, 'index', 'html')</script>"

    assert len(found_in(listing(0))) == 1 + PAGES_AHEAD
    routes = {f"/index_{number}.html": listing(number) for number in range(1, pages)}
    routes |= {f"/item{number}": page(f"item {number}") for number in range(pages)}
    site = serve(routes | {"/": listing(0)})
    assert crawl(site.url, depth=0).stored == 1
    done = crawl(site.url, depth=1)
    assert (done.stored, done.failed, done.counts["wrong_guess"]) == (2 * pages, 0, 5)
    assert list(site_report.TABLES["broken"].rows(done)) == []


@pytest.mark.parametrize("wait", [0, 0.8], ids=["before", "after"])
def test_a_wrong_guess_is_a_broken_link_once_a_real_link_leads_to_it(db, serve, wait):
    start = page("", "/a") + "<script>pages = ['gone.html', 'never.html', 'http://other.test/ad.html']</script>"
    site = serve(
        {"/": start, "/a": Reply(page("a", "/gone.html"), wait=wait), "/gone.html": Reply(status=404, wait=0.3)}
    )
    done = crawl(site.url)
    assert outcomes(done) == {"/": "stored", "/a": "stored", "/gone.html": "http_error", "/never.html": "wrong_guess"}
    assert visit(done, "/gone.html").referrer == site.url + "a"


def test_a_menu_in_a_script_file_is_followed_from_its_page(db, serve):
    names = ("menu", "jquery.min", "gone", "moved")
    start = Reply(
        page("text") + "".join(f"<script src=/js/{name}.js></script>" for name in names), headers={"ETag": "1"}
    )
    menu = Reply("document.write('<a href=\"about.html\">简介</a>')".encode("gbk"), type="application/x-javascript")
    site = serve({"/js/menu.js": menu, "/js/moved.js": redirect("/"), "/about.html": page("about")})
    site.routes["/"] = lambda request: Reply(status=304) if request.headers["If-None-Match"] else start
    scripts = {"/js/menu.js": "script", "/js/gone.js": "wrong_guess", "/js/moved.js": "wrong_guess"}
    for outcome in ("stored", "unchanged"):
        assert outcomes(crawl(site.url, depth=1)) == {"/": outcome, "/about.html": outcome, **scripts}
    assert sorted(stored()) == ["/", "/about.html"]
