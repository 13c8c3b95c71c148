"""Every page, in Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support.server import page
from tests.support.shop import SITE_FILE, shop

PATHS = """/ /?q=book /?q=nothing /explain/?url=ORIGIN/about /pages/1/?q=shop /crawls/new/ /crawls/ /crawls/2/
/crawls/2/visits/ /crawls/2/changes/ /sites/ /sites/1/ /sites/1/options/ /sites/1/rules/ /sites/1/records/
/sites/1/report/ /records/1/ /status/ /account/ /password/ /login/ /api/docs /watches/ /watches/new/?site=1
/watches/new/?site=1&records=book /people/ /explain/?url=ORIGIN/nowhere""".split()


@pytest.fixture
def shop_site(product, serve):
    site = serve({"*": shop})
    (product.folder / "books.toml").write_text(SITE_FILE.replace("ORIGIN", site.origin))
    product.run("crawl", "--config", "books.toml", "--public")
    site.routes["/books/book/1.html"] = page("sold out", title="Book 1")
    product.run("crawl", "--config", "books.toml")
    product.serve()
    return site


def barriers(tab, name, width):
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    found = [f"{name} overflows"] if tab.evaluate("document.documentElement.scrollWidth") > width else []
    # axe needs timers, which the sandbox of a saved copy does not run.
    violations = [] if name.startswith("/pages") else Axe().run(tab).response["violations"]
    serious = (each for each in violations if each["impact"] in ("serious", "critical"))
    return found + [f"{name} {each['id']} {each['nodes'][0]['html']}" for each in serious]


@pytest.mark.parametrize(("locale", "scheme", "width"), [("en", "light", 1200), ("zh-CN", "dark", 360)])
def test_no_page_breaks_its_policy_overflows_or_has_a_serious_barrier(
    product, shop_site, browser, locale, scheme, width
):
    tab, problems = browser.new_page(locale=locale, color_scheme=scheme, viewport={"width": width, "height": 800}), []
    tab.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
    tab.goto(product.run("login").stdout)
    [(change,)] = product.sql("SELECT id FROM crawls_change")
    for path in [*PATHS, f"/changes/{change}/"]:
        response = tab.goto(product.address + path.replace("ORIGIN", shop_site.origin))
        assert (response.status, "unsafe" in response.headers["content-security-policy"]) == (200, False), path
        problems += barriers(tab, path, width)
    assert problems == []


def test_the_choices_about_a_saved_site_can_be_made_by_keyboard_on_a_phone(product, shop_site, browser):
    tab = browser.new_page(locale="zh-CN", viewport={"width": 360, "height": 800})
    tab.goto(product.run("login").stdout)

    def press(selector):
        with tab.expect_navigation():
            tab.press(selector, "Enter")

    tab.goto(product.address + "/crawls/new/")
    tab.fill("#id_url", shop_site.url + "books/")
    press("#id_url")
    assert barriers(tab, "the offer", 360) == []
    (file := product.folder / "books.toml").write_text(file.read_text().replace("depth = 3", "depth = 4"))
    tab.set_input_files("[name=file]", file)
    press("form:has([name=file]) button")
    assert (barriers(tab, "the differences", 360), tab.locator("td").all_inner_texts()) == ([], ["3", "4"])
    press("[value=replace]")
    shop_site.routes = {}
    press("form[action$='/crawl/'] button")
    tab.locator("[name=discard]").wait_for(timeout=60_000)
    tab.goto(tab.url + "changes/?show=held-records")
    assert (barriers(tab, "held records", 360), tab.locator(".visit").count()) == ([], 8)
    press("[name=discard]")
    assert product.sql("SELECT COUNT(*) FROM crawls_record") == [(8,)]


def test_an_input_method_fires_no_search_until_it_is_done_and_keys_pick_a_suggestion(product, serve, browser):
    product.run("crawl", serve({"/": page("tea", title="图书馆")}).url, "--public")
    product.serve()
    tab, asked = browser.new_page(), []
    tab.goto(product.address)
    tab.on("request", lambda request: "q=" in request.url and asked.append(request.url))
    tab.focus("#q")
    keyboard = tab.context.new_cdp_session(tab)
    keyboard.send("Input.imeSetComposition", {"text": "tushu", "selectionStart": 5, "selectionEnd": 5})
    tab.wait_for_timeout(400)
    assert asked == []
    keyboard.send("Input.insertText", {"text": "图书"})
    tab.get_by_role("option", name="图书馆").wait_for()
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    tab.locator(".result").wait_for()
    assert tab.input_value("#q") == "图书馆"
