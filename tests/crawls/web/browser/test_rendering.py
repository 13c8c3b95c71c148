import pytest

from crawls.models import Record
from crawls.options import rule_checks
from crawls.web.browser import rendering
from tests.support.crawling import crawl, outcomes, stored, visit
from tests.support.server import Reply, in_turn, page, redirect

pytestmark = pytest.mark.usefixtures("renders")

APP = """<div id=app></div><img src=/logo.png><script>
fetch("/data").then(r => r.json()).then(data => setTimeout(() => {
  app.innerHTML = `<h1>${data[location.hash] ?? "home"}</h1><a href="#/tea">tea</a>`;
}, 400));
</script>"""


def test_script_built_text_routes_and_records_are_stored_and_pictures_are_skipped(serve):
    site = serve({"/": APP, "/data": Reply('{"#/tea": "绿茶"}', type="application/json")})
    crawl(site.url, render=True, rules=rule_checks.check([{"fields": {"name": "h1"}}]))
    assert {path: each.puredata for path, each in stored().items()} == {"/": "home\ntea", "/#/tea": "绿茶\ntea"}
    assert sorted(record.values["name"] for record in Record.objects.all()) == ["home", "绿茶"]
    assert "/logo.png" not in site.paths


def test_the_browser_reaches_no_private_server_that_the_site_was_not_given(serve):
    inner = serve({"*": page("secret")})
    tries = f"<script src={inner.url}s></script><iframe src={inner.url}f></iframe><link rel=prefetch href={inner.url}p>"
    script = f"fetch('{inner.url}x'); fetch('/hop'); new WebSocket('{inner.url.replace('http', 'ws')}');"
    script += f"navigator.sendBeacon('{inner.url}b'); new EventSource('{inner.url}e'); open('{inner.url}w');"
    script += f"new Worker(URL.createObjectURL(new Blob([`fetch('{inner.url}k')`]))); import('{inner.url}m');"
    script += f"document.body.appendChild(document.createElement('iframe')).contentWindow.open('{inner.url}o')"
    site = serve(
        {"/": f"outer{tries}<script>{script}</script>", "/hop": Reply(status=302, headers={"Location": inner.url})}
    )
    assert crawl(site.url, render=True, depth=0).stored == 1
    assert ("/hop" in site.paths, inner.requests) == (True, [])


def test_a_hung_browser_costs_one_visit(serve, monkeypatch):
    monkeypatch.setattr(rendering, "BROWSERS", 1)
    hang = "<script>setTimeout(() => { for (;;); }, 10)</script>"
    site = serve({"/": page("home", "/hang", "/b"), "/hang": hang, "/b": page("fine")})
    done = crawl(site.url, render=True, timeout=8, threads=1)
    assert outcomes(done) == {"/": "stored", "/hang": "not_rendered", "/b": "stored"}


def script(source):
    return Reply(source, type="text/javascript")


SHADOWS = """<tea-card><b slot=name>oolong</b></tea-card><div id=shut></div><script>
customElements.define("tea-card", class extends HTMLElement {
  connectedCallback() { this.attachShadow({mode: "open"}).innerHTML = "<p>name <slot name=name></slot></p>" }
});
shut.attachShadow({mode: "closed"}).innerHTML = "<a href=/within" + "-shadow>closed</a>";
</script>"""
WRITES = "<script>document.write({})</script>"
# Each has its routes, and the texts that a browser would show at its addresses.
AS_IN_A_BROWSER = {
    "/moves": ({"/moves": '<script>location.href = "/ho" + "me"</script><p>left behind'}, {"/home": "/home"}),
    "/utf-8": ({"/utf-8": Reply("<p>中文" + WRITES.format("'页面'"), type="text/html")}, {"/utf-8": "中文页面"}),
    "/gbk": (
        {
            "/gbk": Reply("<meta charset=gb2312><script src=gbk.js></script>".encode("gbk"), type="text/html"),
            "/gbk.js": script("document.write('<a href=/list?c=' + '新闻>新闻</a>')".encode("gbk")),
        },
        {"/gbk": "新闻", "/list?c=%D0%C2%CE%C5": "/list?c=%D0%C2%CE%C5"},
    ),
    "/shadows": ({"/shadows": SHADOWS}, {"/shadows": "name oolong\nclosed", "/within-shadow": "/within-shadow"}),
    "/module": (
        {
            "/module": "<p id=out></p><script type=module src=/old.js></script>",
            "/old.js": redirect("/lib/main.js"),
            "/lib/main.js": script(
                "import {word} from './word.js'; out.textContent = word + (await import('./late.js')).x"
            ),
            "/lib/word.js": script("export const word = 'imported'"),
            "/lib/late.js": Reply("export const x = ' late'", type="text/javascript", wait=0.3),
        },
        {"/module": "imported late"},
    ),
    "/slow": (
        {
            "/slow": "<p id=out></p><script>setInterval(() => 0, 30); setTimeout(async () => "
            "{ out.textContent = await (await fetch('/slow-data')).text() }, 1500)</script>",
            "/slow-data": Reply("at last", wait=0.5),
        },
        {"/slow": "at last"},
    ),
    "/policy": (
        {"/policy": Reply('<p dir="auto">strict', headers={"Content-Security-Policy": "default-src 'none'"})},
        {"/policy": "strict"},
    ),
    "/asks": (
        {"/asks": "<script>alert(1); onbeforeunload = () => 1; open('/popup')</script>asked"},
        {"/asks": "asked"},
    ),
}


def test_pages_come_out_as_in_a_browser(serve):
    routes = {path: reply for its_routes, _texts in AS_IN_A_BROWSER.values() for path, reply in its_routes.items()}
    site = serve(routes | {"/": page("", *AS_IN_A_BROWSER), "*": lambda request: page(request.path)})
    done = crawl(site.url, render=True)
    wanted = {path: text for _routes, texts in AS_IN_A_BROWSER.values() for path, text in texts.items()}
    assert {path: each.puredata for path, each in stored().items() if path != "/"} == wanted
    assert (outcomes(done)["/moves"], done.failed) == ("redirected", 0)
    assert '<p dir="auto">' in stored()["/policy"].html


def test_scripts_and_the_crawler_share_their_cookies(serve):
    def gate(request):
        if "passed=1" not in request.headers.get("Cookie", ""):
            return "<script>document.cookie = 'passed=1; path=/'; location.reload()</script>"
        body = "<p id=out></p><a href=/next></a>"
        body += "<script>fetch('/token').then(() => out.textContent = document.cookie)</script>"
        return Reply(body, headers={"Set-Cookie": "hidden=1; HttpOnly"})

    routes = {"/": gate, "/token": Reply(headers={"Set-Cookie": "token=2"})}
    site = serve(routes | {"/next": lambda request: request.headers["Cookie"]})
    crawl(site.url, render=True, cookie=("team=tea; JSESSIONID=3",))
    assert sorted(stored()["/"].puredata.split("; ")) == ["passed=1", "team=tea", "token=2"]
    sent = ["JSESSIONID=3", "hidden=1", "passed=1", "team=tea", "token=2"]
    assert sorted(stored()["/next"].puredata.split("; ")) == sent


def test_a_sites_scripts_are_fetched_once_whichever_tab_needs_them(serve, monkeypatch):
    monkeypatch.setattr(rendering, "PAGES_OF_A_TAB", 2)
    paths = [f"/{number}" for number in range(8)]
    scripts = "<script src=/shared.js></script><script src=/missing.js></script><script src=/matomo.js></script>"
    site = serve({"*": lambda request: page(request.path, *paths) + scripts, "/missing.js": None})
    site.routes["/shared.js"] = Reply("document.write('built')", headers={"Cache-Control": "no-cache"})
    crawl(site.url, render=True)
    assert [each.puredata.endswith("built") for each in stored().values()] == [True] * 9
    assert sorted(path for path in site.paths if path.endswith(".js")) == ["/missing.js", "/shared.js"]


def test_a_page_that_is_of_use_without_a_browser_is_stored_when_there_is_none(serve, settings):
    settings.WEBCRAWL_BROWSER = "no-such-browser"
    listing = page("The notices of this month are these.", "/app") + "<button onclick=turn()>下一页</button>"
    site = serve({"/": in_turn(Reply(listing, headers={"ETag": '"1"'})), "/app": APP})
    done = crawl(site.url, render_when_needed=True)
    assert (outcomes(done), done.rendered) == ({"/": "stored", "/app": "not_rendered"}, 0)
    assert "needs Chromium" in visit(done, "/").reason
    assert "needs Chromium" in done.message
    assert stored()["/"].etag == ""
