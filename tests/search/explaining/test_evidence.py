import pytest

from crawls.models import Site
from crawls.web.outcomes import PAGES, Outcome
from crawls.wording.advice import ADVICE
from search.explaining import explain
from tests.support.crawling import crawl, start, update_index
from tests.support.server import Reply, page, redirect

pytestmark = pytest.mark.usefixtures("db")


@pytest.fixture
def site(serve):
    links = ["/a", "/private/x", "/gone", "/copy-of-a", "/old", "/print"]
    routes = {
        "/": page("home", *links),
        "/a": page("green 绿茶", "/b"),
        "/b": page("b", "/c", "/gone"),
        "/old": redirect("/a"),
    }
    rules = "User-agent: other\nDisallow: /private/x\n\nUser-agent: *\nDisallow: /tmp\nDisallow: /private"
    server = serve(routes | {"/copy-of-a": routes["/a"], "/robots.txt": rules})
    crawl(server.url, deny=("print",))
    update_index()
    return server


def test_the_answer_has_the_evidence_and_the_path(site):
    expected = {
        "private/x": ("robots", "Line 6 of robots.txt forbids it: “Disallow: /private”"),
        "gone": ("http_error", "404"),
        "copy-of-a": ("duplicate", site.url + "a"),
        "old": ("redirected", site.url + "a"),
        "print": ("excluded", "--deny print"),
        "orphan": ("not_linked", "links to it"),
        "a#top": ("stored", "can be found"),
        "c": ("too_deep", "need depth 3"),
    }
    for path, (outcome, evidence) in expected.items():
        found = explain(site.url + path, Site.objects.all())
        assert (found.outcome, evidence in found.message) == (outcome, True), found.message
    assert found.path[0] == site.url
    assert found.path[2:] == [site.url + "b", site.url + "c"]


def test_it_names_the_words_that_the_page_lacks(site):
    assert explain(site.url + "a", Site.objects.all(), "green 红茶 綠茶 cups").lacks == ["红茶", "cups"]


def test_it_tells_nothing_of_a_site_that_the_user_may_not_search(site, client):
    assert client.get("/explain/", {"url": site.url + "gone"}).context["found"].outcome == "no_site"


def test_every_outcome_has_an_explanation_with_a_mend():
    visits = start("http://a.test/", trusted=False).visits
    for outcome in set(Outcome) - PAGES:
        visits.update(outcome=outcome, reason="Seen.")
        found = explain("a.test", Site.objects.all())
        assert (found.outcome, "Seen." in found.message) == (outcome, True)
        assert found.message.endswith(str(ADVICE[outcome])) or found.mends
    assert ADVICE.keys() >= PAGES


@pytest.mark.parametrize(
    ("home", "cause"),
    [
        (page("links", "http://www.other.test/a"), "another host, www.other.test"),
        ("<div id=app></div><script src=app.js></script>", "built by script"),
        ("<form><input type=password></form>", "sign-in"),
        (Reply(status=403), "blocked"),
    ],
)
def test_a_crawl_of_one_page_or_none_names_the_likely_cause(serve, home, cause):
    assert cause in crawl(serve({"/": home}).url).message


def test_a_preview_shows_what_a_crawl_would_see_and_saves_nothing(serve, client, admin):
    gbk = Reply(page("图书馆", "/a", "/b", "http://other.test/").encode("gbk"), type="text/html; charset=gbk")
    site = serve({"/": redirect("/cn/"), "/cn/": gbk})
    trial = client.post("/crawls/new/", {"url": site.url, "preview": ""}).context["trial"]
    assert (trial.url, trial.robots, len(trial.inside), len(trial.outside)) == (site.url + "cn/", "Allows it", 2, 1)
    assert (trial.reading.encoding[:2], trial.reading.content.puredata[:3]) == ("gb", "图书馆")
    assert not Site.objects.exists()


def test_a_preview_shows_what_the_selectors_give(serve, client, admin):
    site = serve(
        {"/": "<title>T</title><i>Own &lt;b&gt;</i><u>2020-05-14</u><p id=a>Text <s>advert</s></p><p>Rest</p>"}
    )
    selectors = {"article_selector": "#a", "headline_selector": "i", "date_selector": "u", "leave_out": "s"}
    shown = client.post("/crawls/new/", {"url": site.url, "preview": ""} | selectors).text
    for part in ('id="headline">Own &lt;b&gt;<', "<span>2020-05-14</span>", 'tabindex="0">Text</p>'):
        assert part in shown


def test_a_preview_is_no_way_into_a_private_address(serve, client, crawler):
    site = serve({"/": page("inside")})
    assert "private address" in client.post("/crawls/new/", {"url": site.url, "preview": ""}).text
    assert site.requests == []
