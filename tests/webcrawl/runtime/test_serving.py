import re
import signal

import pytest

from tests.support.product import children, is_running
from tests.support.server import Reply, page
from tests.support.waiting import eventually


def test_from_the_sign_in_link_through_a_workers_crawl_to_a_search_result(product, serve, browser):
    site = serve({"/": page("welcome", "/a"), "/a": Reply(page("周末供应绿茶", title="图书馆"), wait=1)})
    link = re.search(r"http://\S+", product.serve().stdout.readline())[0]
    tab, complaints = browser.new_page(), []
    tab.on("console", lambda message: complaints.append(message.text))
    tab.goto(link)
    for field in ("#id_new_password1", "#id_new_password2"):
        tab.fill(field, "green tea 42")
    tab.get_by_role("button", name="Set password").click()
    tab.get_by_role("link", name="Crawl a site").click()
    tab.get_by_label("Address").fill(site.origin.removeprefix("http://"))
    tab.keyboard.press("Enter")
    tab.locator(".state.finished").wait_for(timeout=60_000)
    assert tab.inner_text("#stored strong") == "2"
    tab.get_by_role("link", name="Search it").click()
    tab.fill("#q", "绿茶")
    tab.keyboard.press("Enter")
    tab.locator("#total").wait_for()
    eventually(lambda: tab.reload() and tab.locator(".result").count())
    assert (tab.inner_text(".result h2"), tab.inner_text(".result mark")) == ("图书馆", "绿茶")
    assert complaints == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_demo_is_searchable_and_its_end_stops_every_process(product, how):
    demo = product.serve("demo")
    eventually(lambda: product.api_search("堃")["total"] == 1)
    started = [pid for child in children(demo.pid) for pid in (child, *children(child))]
    assert len(started) > 4
    demo.send_signal(how)
    eventually(lambda: not any(map(is_running, [demo.pid, *started])))
    assert "Traceback" not in demo.errors.read_text()


def test_pages_can_be_found_while_the_crawl_runs_beside_the_server(product, serve):
    site = serve({"/": page("early bird", "/slow"), "/slow": Reply(page("late"), wait=120)})
    product.serve()
    command = product.start("crawl", site.url, "--public", "-o", 200)
    eventually(lambda: product.api_search("bird")["total"] == 1)
    assert command.poll() is None


def test_the_conventional_celery_worker_takes_a_background_crawl(product, serve):
    assert "No worker" in product.run("crawl", serve({"/": page("tea")}).url, "--background").stderr
    product.start("-A", "webcrawl", "worker", "-B", program=("-m", "celery"))
    eventually(lambda: product.sql("SELECT state FROM crawls_crawl") == [("finished",)])
    eventually(lambda: product.sql("SELECT COUNT(*) FROM crawls_changedpage") == [(0,)])
    assert product.search("tea")["total"] == 1
