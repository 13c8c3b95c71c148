"""A crawl's page in Chromium, while the crawl runs."""

import threading

import pytest
from playwright.sync_api import expect

from tests.support.server import page


@pytest.fixture
def gate():
    """Each release lets one page be served."""
    gate = threading.Semaphore(1)
    yield gate
    gate.release(100)


@pytest.fixture
def tab(product, serve, browser, gate):
    def at_the_gate(request):
        gate.acquire(timeout=60)
        return page(request.path, "/1", "/2", "/3", "http://other.test/", "/z")

    site = serve({"*": at_the_gate, "/sitemap.xml": None, "/z": lambda request: at_the_gate(request) and None})
    product.serve()
    tab = browser.new_page()
    tab.goto(product.run("login").stdout)
    product.run("crawl", site.url, "--background", "--timeout", 60)
    tab.goto(product.address + "/crawls/1/")
    expect(tab.locator("#stored strong")).to_have_text("1", timeout=60_000)
    return tab


def test_an_update_takes_neither_the_focus_nor_a_selection(tab, gate):
    tab.focus("#pause")
    tab.evaluate("getSelection().selectAllChildren(document.querySelector('#latest .url'))")
    selected = tab.evaluate("getSelection().toString()")
    gate.release()
    expect(tab.locator("#stored strong")).to_have_text("2", timeout=60_000)
    assert tab.evaluate("[document.activeElement.id, getSelection().toString()]") == ["pause", selected]
    assert selected.startswith("http://127.0.0.1")


def test_the_button_under_the_pointer_stays_until_the_pointer_leaves(tab, gate):
    tab.hover("#cancel")
    place = tab.locator("#cancel").bounding_box()
    gate.release(100)
    expect(tab.locator("#cancel")).to_have_attribute("aria-disabled", "true", timeout=60_000)
    assert (tab.locator("#cancel").bounding_box(), tab.locator("#again").count()) == (place, 0)
    tab.mouse.move(0, 0)
    expect(tab.locator("#again")).to_be_visible(timeout=10_000)
    assert tab.locator("#cancel").count() == 0


def test_the_page_ends_as_a_fresh_one_would_be(tab, gate):
    gate.release(100)
    expect(tab.locator("#again")).to_be_visible(timeout=60_000)
    shown = tab.inner_text("#live")
    tab.reload()
    assert shown == tab.inner_text("#live")
