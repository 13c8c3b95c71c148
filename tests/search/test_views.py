import pytest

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
