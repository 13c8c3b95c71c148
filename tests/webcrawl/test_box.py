"""The embedded box and the portal, in Chromium."""

import pytest

from tests.support.server import Reply, page
from tests.support.waiting import eventually
from tests.webcrawl.test_pages import barriers

HOSTILE_STYLE = (
    "* { color: red !important; font-size: 40px !important } input, li, a, form { display: none !important }"
)
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def website(product, serve):
    """It is of another origin than the two sites that are crawled."""
    news = {
        f"/{number}": page(f"Tea of sort {number} comes from hill {number * 7}.", title=f"Tea {number}")
        for number in range(14)
    }
    teaching = serve({"/": page("Teaching", *news), **news})
    guide = "<h1>后勤服务</h1><p>食堂全天开放。</p><h2 id=bus>交通</h2><p>班车每天七点从东门出发。tea</p>"
    services = serve({"/": guide})
    product.run("crawl", teaching.url, "--public", "--name", "School")
    product.run("crawl", services.url, "--public", "--name", "Campus")
    product.serve()
    return serve({"/style.css": Reply(HOSTILE_STYLE, type="text/css")})


def put_box(website, product, snippet, head="", **headers):
    head += '<title>Ours</title><meta name=viewport content="width=device-width">'
    html = f'<!doctype html><html lang="en">{head}<main>{snippet}</main>'
    website.routes |= dict.fromkeys(["/", "*"], Reply(html, headers=headers))


def test_a_failed_query_from_a_phone_is_found_in_the_report_and_mended(product, website, browser):
    staff = browser.new_page(viewport={"width": 360, "height": 800})
    staff.goto(product.run("login").stdout)

    def press(tab, name, role="link"):
        with tab.expect_navigation():
            tab.get_by_role(role, name=name, exact=True).first.press("Enter")
        assert barriers(tab, tab.url, 360) == []

    press(staff, "Portal")
    for label, value in {
        "Name": "Qingchuan",
        "Colour": "#ffd400",
        "Search box origins": website.origin,
        "Suggested searches": "tea",
    }.items():
        staff.get_by_label(label, exact=True).fill(value)
    press(staff, "Save", "button")
    press(staff, "Collections")
    staff.get_by_label("Name").fill("Services")
    staff.get_by_label("Campus").check()
    press(staff, "Add", "button")
    for name in ("Pins", "Hidden pages", "Weights", "Search box"):
        press(staff, name)
    put_box(website, product, staff.inner_text("#snippet"))

    visitor = browser.new_page(**PHONE)
    visitor.goto(website.url)
    visitor.get_by_role("searchbox").fill("校车")
    eventually(lambda: product.sql("SELECT text FROM search_loggedquery"))
    press(staff, "Queries")
    assert "校车" in staff.inner_text("#nothing")
    press(staff, "Add a synonym")
    staff.get_by_label("Words that mean the same").fill("校车，班车")
    press(staff, "Add", "button")

    visitor.reload()
    visitor.get_by_role("searchbox").fill("校车")
    visitor.get_by_role("link", name="后勤服务 › 交通").wait_for()
    assert barriers(visitor, "the box", 360) == []
    with visitor.expect_navigation():
        visitor.get_by_role("link").tap()
    assert visitor.url.endswith("#bus")
    eventually(lambda: product.sql("SELECT id FROM search_opening"))

    visitor.goto(product.address)
    press(visitor, "tea")
    press(visitor, "Services 1")
    assert (visitor.title(), visitor.locator(".result").count()) == ("tea · Qingchuan", 1)
    visitor.click(".result h2 a")
    eventually(lambda: len(product.sql("SELECT id FROM search_opening")) == 2)


def test_the_box_by_keyboard_under_hostile_styles_with_a_results_page(product, website, browser):
    product.run("crawl", "--site", "School", "--embed-origin", website.origin)
    snippet = f'<script src="{product.address}/static/webcrawl/embed.js" data-results="/search.html"></script>'
    policy = {"Content-Security-Policy": f"default-src 'self' {product.address}"}
    put_box(website, product, snippet, '<link rel="stylesheet" href="/style.css">', **policy)
    tab = browser.new_page()
    asked, late = [], []
    tab.on("request", lambda request: "/api/search" in request.url and asked.append(request.url))
    tab.route("**/api/search?q=hill&*", lambda route: late.append(route))
    tab.goto(website.url)
    box, links = tab.get_by_role("searchbox"), tab.get_by_role("link")
    tab.keyboard.press("/")
    assert box.evaluate("box => [box.matches(':focus'), box.value, getComputedStyle(box).fontSize]") == [
        True,
        "",
        "16px",
    ]

    input_method = tab.context.new_cdp_session(tab)
    input_method.send("Input.imeSetComposition", {"text": "hil", "selectionStart": 3, "selectionEnd": 3})
    tab.wait_for_timeout(400)
    assert asked == []
    input_method.send("Input.insertText", {"text": "hill"})
    eventually(lambda: tab.wait_for_timeout(50) or late)
    tab.keyboard.type(" 91")
    tab.get_by_role("link", name="Tea 13").wait_for()
    late[0].continue_()
    tab.wait_for_timeout(400)
    assert links.first.inner_text() == "Tea 13"

    tab.keyboard.press("ArrowDown")
    assert links.first.evaluate("link => link.matches(':focus')")
    tab.keyboard.press("Escape")
    assert links.count() == 0
    tab.keyboard.press("Control+k")
    tab.keyboard.type("tea")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    tab.get_by_role("button", name="Next").press("Enter")
    tab.get_by_role("button", name="Previous").wait_for()
    assert (tab.url, links.count()) == (website.url + "search.html?q=tea&page=2", 4)
    tab.go_back()
    eventually(lambda: links.count() == 10)
