"""Makes the README's screenshots from a real crawl: bench/run's packages and Chromium must be installed.

.venv/bin/python -m docs.screenshots
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from bench.support.sites import folder_of, served
from tests.support.product import Product

IMAGES = Path(__file__).parent / "images"

with tempfile.TemporaryDirectory() as folder, served(folder_of("handbook")) as url, sync_playwright() as playwright:
    product = Product(Path(folder))
    try:
        product.run("crawl", url + "zh-CN/", url + "zh-TW/", url + "en-US/", "--scope", "folder", "-d", "all")
        product.serve()
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        tab = browser.new_page(viewport={"width": 1120, "height": 680})
        tab.goto(product.run("login").stdout)
        for name, path in (("search", "/?q=防火墙"), ("crawl", "/crawls/1/")):
            tab.goto(product.address + path)
            tab.screenshot(path=IMAGES / f"{name}.png")
    finally:
        product.close()
