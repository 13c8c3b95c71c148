import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from crawls.models import Site
from search import portal
from search.models import Portal
from tests.support import scans
from tests.support.crawling import add_pages

LOOK = {"name": "青川大学", "colour": "#FFD400", "language": "zh-hans", "keeps_log": "on"}


def test_a_visitor_sees_the_brand_no_crawling_and_no_way_to_a_sign_in(staff, client):
    add_pages({"a": "green tea"}, Site.objects.create(name="a.test", start_urls=[], access="public"))
    lines = {"suggested_searches": "tea\n\n<b>", "footer_links": "联系我们：https://a.test/c\nwww.a.test | Home"}
    client.post("/portal/", LOOK | lines | {"new_logo": SimpleUploadedFile("logo.jpg", scans.png("Q"))})
    visitor = Client(headers={"Accept-Language": "en"})
    seen, waiting = set(), ["/", "/?q=nothing", "/none"]
    while waiting:
        answer = visitor.get(path := waiting.pop())
        assert answer.status_code == (404 if path == "/none" else 200), path
        if answer["Content-Type"].startswith(("text/html", "application/")):
            words = re.sub(r"/static/\S+", "", answer.text)
            assert not re.search("(?i)crawl|抓取|/login", words), path
            links = {
                "/" * link.startswith("?") + link.replace("&amp;", "&")
                for link in re.findall('href="([/?][^"]*)', answer.text)
            }
            waiting += {link for link in links if not link.startswith("/static/") and link.count("=") < 3} - seen
            seen |= links
    home = visitor.get("/").text
    assert all(each in home for each in ('lang="zh-hans"', ">联系我们</a>", '"https://www.a.test">Home<', "&lt;b&gt;"))
    assert visitor.get("/portal/logo")["Content-Type"] == "image/png"
    assert "--accent: #ffd400; --on-accent: #000" in visitor.get("/portal/style.css").text
    visitor.post("/language/", {"language": "en"})
    assert 'lang="en"' in visitor.get("/").text[:100]


def test_a_second_save_keeps_the_logo_until_it_is_removed(staff, client):
    logo = SimpleUploadedFile("a.svg", b'<svg xmlns="http://www.w3.org/2000/svg"/>')
    client.post("/portal/", LOOK | {"new_logo": logo})
    client.post("/portal/", LOOK)
    assert "sandbox" in client.get("/portal/logo")["Content-Security-Policy"]
    client.post("/portal/", LOOK | {"remove_logo": "on"})
    assert client.get("/portal/logo").status_code == 404


@pytest.mark.parametrize(
    "bad",
    [
        {"colour": "red;}"},
        {"footer_links": "Click javascript:alert(1)"},
        {"new_logo": SimpleUploadedFile("a.png", b"<html>")},
        {"origins": "not an address"},
    ],
)
def test_bad_input_saves_nothing(staff, client, bad):
    assert "errorlist" in client.post("/portal/", LOOK | bad).text
    assert not Portal.read().name


@pytest.mark.parametrize(("colour", "text"), [("#000080", "#fff"), ("#ff0000", "#000"), ("#767676", "#000")])
def test_text_on_the_colour_can_be_read(colour, text):
    assert portal.text_colour_on(colour) == text


def test_a_box_searches_only_what_is_open_to_its_website(staff, client):
    for name, access, origins in (
        ("a", "public", ["https://a.test"]),
        ("b", "public", []),
        ("c", "users", ["https://a.test"]),
    ):
        site = Site.objects.create(name=name, start_urls=[], access=access, saved_options={"embed_origin": origins})
        add_pages({"page": "tea"}, site)
    client.post("/portal/", LOOK | {"origins": "https://www.test"})

    def from_website(origin, **asked):
        answer = Client().get("/api/search", {"q": "tea"} | asked, headers={"Origin": origin})
        return answer.has_header("Access-Control-Allow-Origin") and answer.json()["total"]

    assert [from_website(f"https://{name}.test") for name in ("www", "a", "other")] == [2, 1, False]
    assert [from_website("https://a.test", site=name) for name in "abc"] == [1, False, False]
