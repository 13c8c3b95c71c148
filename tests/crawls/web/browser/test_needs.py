"""Which pages get a browser under --render-when-needed. No browser runs here."""

import pytest
from urllib3 import HTTPHeaderDict

from crawls.web.browser.needs import MOST_TRIES, Need, NeedCheck
from crawls.web.browser.script_cache import ScriptCache
from crawls.web.net.addresses import Guard
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import Client, Response
from crawls.web.sandbox.pool import Limits
from tests.support.crawling import crawl
from tests.support.server import Reply

ARTICLE = "<h1>放假通知</h1><p>" + "各单位：寒假自一月十五日起，请做好值班安排。" * 3
LIST = "<ul>" + "".join(f"<li><a href=/n{number}.html>关于第{number}件事的通知</a>" for number in range(8)) + "</ul>"
SCRIPTS = {
    "/menu.js": "$('.menu').on('click', toggle); $(window).scroll(showBackToTop)",
    "/feed.js": "window.addEventListener('scroll', () => $.get('/rows', add))",
    "/body.js": "$.getJSON('/article', data => $('#content').html(data.text))",
}


@pytest.fixture
def check(serve):
    site = serve({path: Reply(source, type="text/javascript") for path, source in SCRIPTS.items()})
    fetcher = Fetcher(Client(Guard(frozenset({site.origin.partition("//")[2]}))))
    check = NeedCheck(ScriptCache(fetcher), Limits())
    check.page = lambda html: Response(site.url, 200, "", HTTPHeaderDict(), html.encode())
    return check


@pytest.mark.parametrize(
    "html",
    [
        "<div id=app></div><noscript>Please enable JavaScript.</noscript><script src=//cdn.test/app.js></script>",
        "<p>正在加载中...</p><script src=/jquery.js></script>",
        "<header><a href=/>Home</a> The shop</header><div id=root></div><script src=/vendor.js></script>",
        ARTICLE + "<li v-for='row in rows'>{{ row.title }}</li><script src=/vue.js></script>",
        "<h1>通知</h1><p>发布时间：2026年1月1日 来源：办公室</p><div id=content></div><script src=/body.js></script>",
        ARTICLE + "<table id=t><tr><th>标题</table><script>$.post('/rows', rows => $('#t').append(rows))</script>",
        LIST + "<a href='javascript:goPage(2)'>下一页</a>",
        LIST + "<div class=pager><a onclick='turn(1)'>›</a></div>",
        LIST + "<span class=more>加载更多</span><script src=/menu.js></script>",
        LIST + "<p>共 <b>12</b> 页</p><script src=/jquery.pager.js></script>",
        LIST + "<script src=/feed.js></script>",
        "".join(f"<p onclick='show({number})'>关于第{number}件事的通知</p>" for number in range(3)),
        "".join(f"<li data-id={n}>关于第{n}件事的通知</li>" for n in range(3)) + "<script src=/menu.js></script>",
        ARTICLE + "<script>for (const id of ids) document.write('<a href=\"/n' + id + '\">x</a>')</script>",
    ],
)
def test_a_page_that_is_built_or_paged_by_script_needs_a_browser(check, html):
    page = check.page(html)
    assert check.of(page.url, page).need != Need.NONE


@pytest.mark.parametrize(
    "html",
    [
        ARTICLE,
        ARTICLE + "<script src=/menu.js></script><script src=/feed.js></script><script src=/missing.js></script>",
        ARTICLE + "<div id=hits></div><script>$.get('/hits', n => $('#hits').html(n))</script>",
        ARTICLE + "<div id=year></div><script>year.textContent = new Date().getFullYear()</script>",
        ARTICLE + "<div class=swiper><button onclick=slide()>Next</button></div>",
        ARTICLE + "".join(f"<a href='javascript:zoom({size})'>字号{size}</a>" for size in (12, 14, 16)),
        LIST + "<script src=/menu.js></script>",
        LIST + "<a href=?page=2>下一页</a> 共12页 <script src=/feed.js></script>",
        LIST + "<a href='javascript:;'>下一页</a> 共1页",
        LIST + "<div id=pager></div><script>createPageHTML(9, 0, 'index', 'html')</script>",
        "".join(f"<p onclick=\"location='/{number}'\">关于第{number}件事的通知</p>" for number in range(3)),
        "<frameset><frame src=/left></frameset><script src=/jquery.js></script>",
    ],
)
def test_a_page_that_only_has_scripts_needs_none(check, html):
    page = check.page(html)
    assert check.of(page.url, page).need == Need.NONE


@pytest.mark.parametrize(
    ("added", "is_given_up"),
    [("", True), (ARTICLE, False), (LIST, False), (f"<nav>{LIST}</nav>", True)],
    ids=["nothing", "text", "list", "menu"],
)
def test_pages_of_a_make_that_gains_nothing_are_spared(check, added, is_given_up):
    html = ARTICLE + "<div id=content></div><script src=/body.js></script>"
    page = check.page(html)
    verdict = check.of(page.url, page)
    assert verdict.need == Need.MORE
    for _ in range(MOST_TRIES + 1):
        check.learn(verdict, check.page(html + added), has_more_links=False)
    assert (check.of(page.url, page).need == Need.NONE) == is_given_up


def test_a_script_that_robots_txt_forbids_is_not_looked_at(db, serve):
    site = serve({"/": ARTICLE + "<script src=/private/a.js></script>", "/robots.txt": "User-agent: *\nDisallow: /p"})
    crawl(site.url, render_when_needed=True)
    assert site.paths == ["/"]
