"""A site of 200 notices under one title, through the real processes and a browser."""

import zipfile

from tests.support.notices import Notices, day, headline
from tests.webcrawl.test_pages import barriers


def test_each_notice_has_its_own_headline_and_date_and_a_second_crawl_finds_no_change(product, serve, browser):
    notices = Notices(200)
    site = serve({"*": notices})
    product.run("crawl", site.url, "-d", "all", "--public")
    stored = product.sql("SELECT url, headline, published, listing FROM crawls_page WHERE url LIKE '%/info/%'")
    assert {url: (name, str(published), listing) for url, name, published, listing in stored} == {
        f"{site.url}info/{number}.htm": (headline(number), str(day(number)), False) for number in range(200)
    }

    product.serve()
    tab = browser.new_page(locale="zh-CN", viewport={"width": 360, "height": 800})
    tab.goto(product.address + "/?q=兰花 理事会")
    shown = zip(tab.locator("article h2").all_inner_texts(), tab.locator("article time").all_inner_texts(), strict=True)
    assert len({(headline(number), str(day(number))) for number in range(200)}.intersection(shown)) == 10
    tab.goto(product.address + "/?q=寒假")
    assert tab.locator("article h2").first.inner_text() == headline(3)
    assert "208" in tab.inner_text("#folded")
    assert barriers(tab, "folded results", 360) == []
    with tab.expect_navigation():
        tab.press("#folded a", "Enter")
    assert tab.locator("article h2").count() == 10

    notices.latest = [9, 8, 7, 3, 1]
    product.run("crawl", site.url, "-d", "all")
    assert product.sql("SELECT COUNT(*) FROM crawls_change") == [(0,)]

    exporting = product.start("export", "--format", "markdown")
    (product.folder / "pages.zip").write_bytes(exporting.stdout.buffer.read())
    assert len(zipfile.ZipFile(product.folder / "pages.zip").namelist()) == 230
