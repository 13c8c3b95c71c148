import csv
import json

from tests.support.server import Reply
from tests.support.shop import ROWS, SITE_FILE, shop
from tests.support.waiting import eventually


def own_fields(rows):
    return sorted(({name: row[name] for name in ROWS[0]} for row in rows), key=lambda row: row["id"])


def test_the_shop_from_a_file_survives_a_kill_with_prices_pending(product, serve):
    site = serve({"*": lambda request: Reply(wait=60) if "price" in request.path else shop(request)})
    (product.folder / "books.toml").write_text(SITE_FILE.replace("ORIGIN", site.origin), "utf-8-sig")
    first = product.start("crawl", "--config", "books.toml")
    eventually(lambda: any("price" in path for path in site.paths))
    first.kill()
    first.wait()
    site.routes["*"] = shop
    assert "Carrying on" in product.run("crawl", "--config", "books.toml").stderr
    assert own_fields(map(json.loads, product.run("export", "--records").stdout.splitlines())) == ROWS


def test_the_shop_set_up_in_the_browser_gives_the_same_rows(product, serve, browser):
    site = serve({"*": shop})
    product.serve()
    tab = browser.new_page()
    tab.goto(product.run("login").stdout)
    tab.goto(product.address + "/crawls/new/")
    tab.fill("#id_url", site.url + "books/")
    tab.fill("#id_depth", "3")
    tab.click("[name=then-rules]")

    def fill(values):
        tab.locator("summary").first.wait_for()
        tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        for name, value in values.items():
            box = tab.locator(f"[name={name}]")
            (box.set_checked if isinstance(value, bool) else box.select_option if "source" in name else box.fill)(value)

    def press(name):
        with tab.expect_navigation():
            tab.get_by_role("button", name=name).last.click()

    fill(
        {
            "r0-allow": r"category/\d+",
            "r0-store": False,
            "r0f0-name": "category",
            "r0f0-selector": "h1",
            "r0f0-carry": True,
        }
    )
    press("Add a rule")
    fill(
        {
            "r1-allow": r"book/\d+",
            "r1-record": "book",
            "r1f0-name": "id",
            "r1f0-selector": "#item_id",
            "r1f0-regex": r"\d+",
        }
    )
    press("Add a field")
    fill({"r1f1-name": "price", "r1f1-source": "json", "r1f1-selector": "[0].p", "r1f1-url": "/price?sku={id}"})
    tab.fill("#url", site.url + "books/book/3.html")
    press("Try it")
    assert tab.locator("#trial td").all_inner_texts() == ["3", "3.50"]
    assert "rule 2 follows: 1" in tab.inner_text("#trial")
    press("Save and crawl")
    tab.locator(".state.finished").wait_for(timeout=60_000)
    tab.click("#records")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="CSV").click()
    assert own_fields(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())) == ROWS
