import pytest

from crawls.models import Page, Site
from tests.support.crawling import add_pages

pytestmark = pytest.mark.usefixtures("admin")


def test_results_have_a_title_a_url_a_marked_snippet_and_a_count(client):
    add_pages({"a": {"title": "Drinks", "puredata": "We serve 绿茶 and <img src=x> tea."}})
    shown = client.get("/?q=绿茶").text
    for part in ("Drinks", 'href="http://docs.test/a"', "<mark>绿茶</mark>", "1 page", "&lt;img src=x&gt;"):
        assert part in shown


def test_paging_reaches_every_page_once(client):
    add_pages({f"p{n}": "tea" for n in range(25)})
    pages = [client.get(f"/?q=tea&page={n}").context["found"].items for n in (1, 2, 3)]
    assert [len(items) for items in pages] == [10, 10, 5]
    assert len({item.url for items in pages for item in items}) == 25


def test_the_api_gives_the_total_and_a_slice_of_the_results(client):
    add_pages({f"p{n}": {"title": "T", "puredata": "green tea"} for n in range(5)})
    answer = client.get("/api/search?q=tea&limit=2&offset=4").json()
    assert answer["total"] == 5
    [result] = answer["results"]
    assert (result["title"], result["snippet"], result["partial"]) == ("T", "green tea", False)
    for query in ("limit=0", "offset=99999999999999999999"):
        answer = client.get(f"/api/search?q=tea&{query}").json()
        assert (answer["total"], answer["results"]) == (5, [])


@pytest.mark.parametrize("query", ["limit=101", "limit=x", "offset=-1", "since=soon", "order=size"])
def test_a_bad_parameter_is_named(client, query):
    response = client.get(f"/api/search?q=tea&{query}")
    assert response.status_code == 400
    assert response.json()["error"].startswith(query.partition("=")[0])


def test_an_overlong_query_is_refused(client):
    assert "500 characters" in client.get("/", {"q": "tea " * 200}).text
    assert client.get("/api/search", {"q": "tea " * 200}).status_code == 400


def test_an_empty_product_says_what_to_do_next(client):
    assert "Crawl a site" in client.get("/").text
    assert client.get("/api/search?q=tea").json()["total"] == 0


def test_filters_narrow_the_results_and_count_the_other_choices(client):
    add_pages(
        {"old": {"published": "2008-09-26"}, "new": {"published": "2024-01-05"}, "none": {}},
        puredata="茶",
        language="zh",
    )
    add_pages(
        {"notes": "茶"}, Site.objects.create(name="b.test", start_urls=[]), language="ja", media_type="text/plain"
    )

    def names(params):
        return [each["url"].rpartition("/")[2] for each in client.get(f"/api/search?q=茶&{params}").json()["results"]]

    assert names("site=b.test") == names("language=JA") == names("type=text") == ["notes"]
    assert names("since=2008/09/26&until=2008-12-31") == ["old"]
    assert names("order=date&language=zh") == ["new", "old", "none"]
    answer = client.get("/api/search?q=茶&language=zh").json()
    assert [(each["value"], each["pages"]) for each in answer["filters"]["language"]] == [("zh", 3), ("ja", 1)]
    assert (answer["total"], len(answer["filters"]["site"])) == (3, 1)


def test_a_saved_copy_marks_words_across_tags_and_keeps_nothing_active(client):
    html = (
        "<link rel=stylesheet href=//x.test/s><meta http-equiv=refresh content=0><style>@import 'y'</style>"
        "<p onclick=a() style='background:url(//x.test)'>市立圖<em>書</em>\n館 &lt;b&gt;<script>a()</script>"
        "<img src=//x.test/i alt=map><iframe src=//x.test></iframe><a href='javascript:a()'>j</a><a href=next>n</a>"
        "<form action=//x.test><input></form><svg><image href=//x.test /></svg>" + "<font>" * 3000 + "end"
    )
    add_pages({"a": {"html": html, "puredata": "市立圖書館"}})
    response = client.get(f"/pages/{Page.objects.get().pk}/?q=图书")
    body = response.text.partition("<main")[2]
    assert '市立<mark id="match">圖</mark><em><mark>書</mark></em>' in body
    assert all(part in body for part in ("&lt;b&gt;", 'href="http://docs.test/next"', "map", "end"))
    assert not any(part in body for part in ("x.test", "a()", "<form", "import"))
    assert response["Content-Security-Policy"].startswith("sandbox; default-src 'none'")


def test_titles_are_suggested_while_typing_also_to_the_address_bar(client):
    add_pages({"a": {"title": "Routine vacuuming"}, "b": {"title": "圖書館"}, "c": "vacuum"})
    assert client.get("/suggest?q=vac").json() == ["vac", ["Routine vacuuming"]]
    assert client.get("/suggest?q=图书").json()[1] == ["圖書館"]
    assert "http://testserver/suggest?q={searchTerms}" in client.get("/opensearch.xml").text
