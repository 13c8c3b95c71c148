import pytest

from crawls.models import Record
from crawls.options import rule_checks
from crawls.web.net import rendering
from tests.conftest import lacking
from tests.support.crawling import crawl, outcomes, stored
from tests.support.server import Reply, page

APP = """<div id=app></div><img src=/logo.png><script>
fetch("/data").then(r => r.json()).then(data => setTimeout(() => {
  app.innerHTML = `<h1>${data[location.hash] ?? "home"}</h1><a href="#/tea">tea</a>`;
}, 400));
</script>"""


@pytest.fixture(autouse=True)
def chromium(db):
    try:
        rendering.find_browser("")
    except ValueError:
        lacking("Chromium")


def test_script_built_text_routes_and_records_are_stored_and_pictures_are_skipped(serve):
    site = serve({"/": APP, "/data": Reply('{"#/tea": "绿茶"}', type="application/json")})
    crawl(site.url, render=True, rules=rule_checks.check([{"fields": {"name": "h1"}}]))
    assert {path: each.puredata for path, each in stored().items()} == {"/": "home\ntea", "/#/tea": "绿茶\ntea"}
    assert sorted(record.values["name"] for record in Record.objects.all()) == ["home", "绿茶"]
    assert "/logo.png" not in site.paths


def test_the_browser_reaches_no_private_server_that_the_site_was_not_given(serve):
    inner = serve({"*": page("secret")})
    tries = f"<script src={inner.url}s></script><iframe src={inner.url}f></iframe><link rel=prefetch href={inner.url}p>"
    script = f"fetch('{inner.url}x'); fetch('/hop'); new WebSocket('{inner.url.replace('http', 'ws')}')"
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
