import re

import pytest

from tests.support.crawling import crawl, stored, visit
from tests.support.server import page

pytestmark = pytest.mark.usefixtures("db")

ARTICLE = "A long article about the history of tea. " * 10


def test_identical_bodies_are_one_page_under_the_shortest_url(serve):
    home = page("home", "/index.html", "/copy/of/home")
    site = serve({"*": home})
    done = crawl(site.origin + "/copy/of/home", site.url)
    assert list(stored()) == ["/"]
    assert visit(done, "/index.html").outcome == "duplicate"
    assert done.counts == {"stored": 1, "duplicate": 2}


def test_a_canonical_with_the_same_content_wins(serve):
    def article(request):
        return f'<link rel=canonical href="/articles/tea"><nav>you came by {request.path}</nav><p>{ARTICLE}'

    crawl(serve({"/": page("", "/p?1", "/articles/tea"), "*": article}).url)
    assert sorted(stored()) == ["/", "/articles/tea"]


def test_a_site_that_points_every_canonical_at_its_home_page_loses_nothing(serve):
    head = '<link rel="canonical" href="/">'
    crawl(serve({"*": lambda request: page(ARTICLE + request.path, "/a", "/b", head=head)}).url)
    assert sorted(stored()) == ["/", "/a", "/b"]


def test_a_duplicate_that_has_become_different_is_stored_at_the_next_crawl(serve):
    site = serve({"/": page("", "/a", "/bb"), "*": page(ARTICLE)})
    crawl(site.url)
    site.routes["/a"] = page("something else")
    crawl(site.url)
    assert sorted(stored()) == ["/", "/a", "/bb"]


def test_a_repeating_path_ends_with_one_page_and_the_cut_can_be_lifted(serve):
    site = serve({"*": page("same", "more/")})
    done = crawl(site.origin + "/k/", depth=50)
    assert (list(stored()), done.counts["trap"], len(site.paths)) == (["/k/"], 1, 4)
    assert "--follow-traps" in done.visits.get(outcome="trap").reason
    assert crawl(site.origin + "/k/", depth=8, follow_traps=True).counts["duplicate"] == 8


def test_an_endless_calendar_ends(serve):
    def month(request):
        year, number = divmod(now := int(request.path.partition("=")[2]), 12)
        links = f'<a href="?month={now - 1}">prev</a><a href="?month={now + 1}">next</a>'
        return f"<h1>{year}-{number + 1}</h1>No events. {links}"

    site = serve({"*": month})
    assert crawl(site.origin + "/cal?month=24300", depth=None).counts["trap"] == 2
    assert len(site.paths) < 60


def test_multiplying_filters_end(serve):
    def shop(request):
        return page("shoes", *(f"{request.path}&f{request.path.count('&')}={value}" for value in "ab"))

    site = serve({"*": shop})
    assert crawl(site.origin + "/shop?c=1", depth=None).counts["trap"] > 0
    assert len(site.paths) < 40


def test_a_forums_many_threads_are_no_trap(serve):
    def forum(request):
        number = int(re.search(r"\d+", request.path)[0])
        if "page" in request.path:
            following = [f"?page={number + 1}"] if number < 39 else []
            return page("list", *following, *(f"?tid={number * 30 + n}" for n in range(30)))
        return page(f"post {number}", f"?tid={max(0, number - 1)}")

    done = crawl(serve({"*": forum}).origin + "/forum.php?page=0", depth=None)
    assert done.counts == {"stored": 40 + 1200}
