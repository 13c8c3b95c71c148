import pytest
from protego import Protego

from crawls.web.net import robots
from tests.support.crawling import crawl, outcomes
from tests.support.server import Reply, page

BROWSER = "Mozilla/5.0 (Windows NT 10.0) AppleWebKit/537.36 Chrome/120.0 Safari/537.36"
ADMIN_IN_GBK, NEWS_IN_GBK = "/%B9%DC%C0%ED/", "/%D0%C2%CE%C5/"


@pytest.mark.parametrize(
    ("group", "user_agent", "is_ours"),
    [
        ("Webcrawl/1.0", "", True),
        ("WEBCRAWL # that one", "", True),
        ("Mozilla/5.0 (compatible; Webcrawl/1.0)", "", True),
        ("Web", "", False),
        ("Webcrawler", "", False),
        ("Webcrawl-News", "", False),
        ("Mozilla", "", False),
        ("AcmeBot", "", False),
        ("AcmeBot", "AcmeBot/1.0", True),
        ("acmebot", "Mozilla/5.0 (compatible; AcmeBot/2; +http://acme.test/)", True),
        ("Acme", "AcmeBot/1.0", False),
        ("Webcrawl", "AcmeBot/1.0", True),
        ("Webcrawl", BROWSER, True),
        ("Chrome", BROWSER, False),
    ],
)
def test_a_group_is_matched_by_product_token(group, user_agent, is_ours):
    rules = robots.Robots(f"User-agent: *\nDisallow: /all\n\nUser-agent: {group}\nDisallow: /own\nCrawl-delay: 3")
    seen = [rules.allows(f"http://a.test/{path}", user_agent) for path in ("all", "own")]
    assert (seen, rules.delay_for(user_agent)) == ([is_ours, not is_ours], 3 * is_ours)


def test_our_groups_are_merged_and_the_users_own_name_comes_first():
    text = "User-agent: Webcrawl\nDisallow: /a\nUser-agent: AcmeBot\nDisallow:\nUser-agent: webcrawl/2\nDisallow: /b"
    rules = robots.Robots(text)
    assert [rules.allows(f"http://a.test/{path}") for path in "abc"] == [False, False, True]
    assert rules.allows("http://a.test/a", "AcmeBot/1.0")
    assert robots.forbidding_line(text, "http://a.test/b") == (6, "Disallow: /b")


@pytest.mark.parametrize(
    ("written", "forbidden"),
    [
        (ADMIN_IN_GBK.lower().encode(), ADMIN_IN_GBK),
        ("/管理/".encode("gbk"), ADMIN_IN_GBK),
        ("/管理/".encode(), "/%E7%AE%A1%E7%90%86/"),
        # One of its bytes is a line break in Latin-1.
        ("/公告/".encode(), "/%E5%85%AC%E5%91%8A/"),
    ],
)
def test_paths_are_compared_as_bytes(db, serve, written, forbidden):
    site = serve({"/": page("", forbidden, NEWS_IN_GBK), "*": lambda request: page(request.path)})
    site.routes["/robots.txt"] = Reply(b"User-agent: AcmeBot\nDisallow: " + written, type="text/plain")
    done = crawl(site.url, user_agent="AcmeBot/1.0")
    assert outcomes(done) == {"/": "stored", forbidden: "robots", NEWS_IN_GBK: "stored"}


def test_protego_still_needs_the_help_that_it_is_given():
    assert not Protego.parse("User-agent: Web\nDisallow: /").can_fetch("http://a.test/", "Webcrawl")
    in_gbk = Protego.parse(f"User-agent: *\nDisallow: {ADMIN_IN_GBK}")
    assert not in_gbk.can_fetch("http://a.test" + NEWS_IN_GBK, "Webcrawl")
