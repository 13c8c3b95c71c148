"""Dates, home pages and the texts of links."""

import random

import pytest

from crawls.models import LinkText, Site
from crawls.sites import removal
from search import reranking
from tests.support.crawling import add_pages, crawl, found, search, update_index
from tests.support.school import SCHOOL, article, first, paths
from tests.support.server import Reply, page

pytestmark = pytest.mark.usefixtures("db")


def test_the_newest_of_a_yearly_notice_comes_first_unless_a_year_is_named(crawled):
    crawled(SCHOOL)
    for how in ({}, {"fold": True}):
        assert paths(search("寒假放假", **how))[:9] == [f"/holiday/{year}" for year in range(2027, 2018, -1)]
    for query in ("2021 寒假放假", "2021年寒假放假", "寒假放假 ２０２１", "2021年什么时候放寒假"):
        assert first(query) == "/holiday/2021", query


def test_the_newest_comes_first_among_more_equals_than_are_reranked():
    days = [f"{year}-{month:02}-01" for year in range(2020, 2026) for month in range(1, 13)]
    random.Random(1).shuffle(days)
    add_pages({day: {"title": "Monthly fire drill", "puredata": "fire drill", "published": day} for day in days})
    assert found("fire drill")[:2] == ["2025-12-01", "2025-11-01"]
    assert found("fire drill", limit=1) == ["2025-12-01"]


def test_a_newer_page_does_not_pass_a_clearly_better_one():
    add_pages(
        {
            "old": {"title": "Parking permits", "puredata": "Parking permits are free.", "published": "2015-01-01"},
            "new": {"title": "Spring fair", "puredata": "No parking permits are needed.", "published": "2026-01-01"},
        }
    )
    assert found("parking permits") == ["old", "new"]


def test_pages_of_results_neither_overlap_nor_skip_at_the_end_of_what_is_reranked():
    rng = random.Random(2)
    pages = {
        f"p{n}": {"title": rng.choice(["Tea", "Cups"]), "puredata": "tea " * rng.randint(1, 9) + "x " * n}
        | {"published": f"20{rng.randint(10, 25)}-01-01"}
        for n in range(2 * reranking.WINDOW)
    }
    add_pages(pages)
    in_sevens = [name for offset in range(0, len(pages), 7) for name in found("tea", limit=7, offset=offset)]
    assert in_sevens == found("tea")


@pytest.mark.parametrize("title", ["教务处", "教务处 - 青川大学", "欢迎访问青川大学教务处"])
def test_an_offices_home_page_comes_before_a_folder_listing_and_its_own_notices(crawled, title):
    notices = {f"/jwc/{n}.htm": article(f"教务处关于第{n}批选课的通知", f"教务处定于第{n}周选课。") for n in range(25)}
    links = "".join(f'<li><a href="{path}">第{n}批选课的通知</a></li>' for n, path in enumerate(notices))
    folder = '<title>Index of /教务处/</title><h1>Index of /教务处/</h1><pre><a href="../">../</a></pre>'
    crawled(
        notices | {"/files/%E6%95%99%E5%8A%A1%E5%A4%84/": folder, "/jwc/": f"<title>{title}</title><ul>{links}</ul>"}
    )
    assert first("教务处") == "/jwc/"


def test_a_page_is_found_by_what_links_call_it_until_they_stop(crawled):
    start = '<p>New here? Read about <a href="/a">Admissions</a>, or <a href="/b">click here</a>.</p>'
    site = crawled({"/": start, "/a": article("Join us", "Send the form by May."), "/b": article("Map", "Gates.")})
    assert [(item.url[-2:], item.partial) for item in search("admissions").items][0] == ("/a", True)
    assert paths(search("click")) == ["/"]

    site.routes["/a"] = article("Join us", "Send the form by June.")
    crawl(site.url, depth=None)
    update_index()
    assert first("admissions") == "/a"

    site.routes["/"] = start.replace("Admissions", "Enrolment")
    crawl(site.url, depth=None)
    update_index()
    assert (search("admissions").total, first("enrolment")) == (0, "/a")

    removal.delete_site(Site.objects.get())
    while removal.purge_some():
        pass
    assert not LinkText.objects.exists()


def test_link_texts_are_read_from_pictures_and_in_the_pages_encoding(crawled):
    start = '<meta charset="gbk"><a href="/a?q=教"><img alt="教务处"></a><a href="/b#part">脚注</a>'
    crawled(
        {
            "/": Reply(start.encode("gbk"), type="text/html"),
            "/a?q=%BD%CC": page("选课与考试", title="欢迎"),
            "/b": page("正文", title="文章"),
        }
    )
    assert list(LinkText.objects.values_list("texts", flat=True)) == ["教务处"]


def test_the_order_stays_when_pages_are_indexed_again():
    common = {f"p{n}": "student " * (1 + n % 5) if n < 70 else f"other {n}" for n in range(100)}
    right = {"title": "Visa rules", "puredata": "Visa rules. A visa is needed by each student from abroad."}
    wrong = {"title": "Student life", "puredata": "student union, student clubs. " + "word " * 40 + "We take Visa."}
    add_pages(common | {"right": right, "wrong": wrong})
    assert found("student visa") == ["right", "wrong"]
    add_pages(dict(list(common.items())[:50]))
    assert found("student visa") == ["right", "wrong"]


def test_lists_of_long_pages_do_not_overlap(monkeypatch):
    monkeypatch.setattr("search.matches.MOST_CHARS", 60_000)

    def text(number):
        filler = "lorem ipsum dolor sit amet\n"
        ending = "alpha x x x x x x x x beta\n" if number >= 10 else f"alpha\n{filler * 30}beta\n"
        return f"alpha\n{filler * 30}beta\n{filler * 55}{ending}{filler * (2500 + 9 * number)}"

    add_pages({f"p{n}": text(n) for n in range(30)})
    assert found("alpha beta", limit=15) + found("alpha beta", limit=15, offset=15) == found("alpha beta")


def test_a_page_with_only_the_year_comes_after_one_with_the_subject():
    add_pages({"flu": {"title": "Flu shots 2026", "puredata": "Flu shots are free."}})
    add_pages({"rates": {"title": "Room rates 2024", "puredata": "A room costs 80 in 2024."}})
    assert found("flu 2024", partial=True) == ["flu", "rates"]
