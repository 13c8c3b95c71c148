import resource
import signal
import sys

import pytest

from tests.support.faults import harness
from tests.support.server import Reply, page
from tests.support.waiting import eventually


def slow_site(serve, pages=60):
    return serve({"*": lambda request: Reply(page(f"tea {request.path}", *map(str, range(1, pages))), wait=0.1)})


def test_a_disturbed_crawl_ends_as_an_undisturbed_one_does(tmp_path):
    with harness(tmp_path) as rig:
        assert [fault for seed in range(2) for fault in rig.round(seed)]


@pytest.mark.parametrize(("how", "most_repeated"), [(signal.SIGINT, 0), (signal.SIGKILL, 14)])
def test_the_same_command_carries_on_after_an_interruption(product, serve, how, most_repeated):
    site = slow_site(serve)
    first = product.start("crawl", site.url, "-t", 2)
    eventually(lambda: len(site.paths) > 30)
    first.send_signal(how)
    assert first.wait() != 0
    assert "Carrying on" in product.run("crawl", site.url, "-t", 2).stderr
    assert len(site.paths) - 60 <= most_repeated
    assert product.search("tea")["total"] == 60


def test_restart_begins_anew(product, serve):
    site = slow_site(serve, 2)
    product.run("crawl", site.url, "--background")
    product.run("crawl", site.url, "--restart")
    assert product.sql("SELECT state FROM crawls_crawl ORDER BY id") == [("cancelled",), ("finished",)]


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_when_writes_fail_work_pauses_says_so_and_then_goes_on(product, serve):
    product.env["DATABASE_URL"] = ""
    site = slow_site(serve)
    command = product.start("crawl", site.url, "-t", 2)
    eventually(lambda: len(site.paths) > 5)
    resource.prlimit(command.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    eventually(lambda: "disk is full" in command.errors.read_text())
    resource.prlimit(command.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert command.wait(90) == 0, command.errors.read_text()
    assert (len(site.paths), product.search("tea")["total"]) == (60, 60)


def test_a_worker_with_a_data_folder_of_its_own_crawls_with_the_sites_credentials(product, serve):
    if not (product.server and product.env["CELERY_BROKER_URL"]):
        pytest.skip("needs a database server and a broker")
    product.env["WEBCRAWL_SECRET_KEY"] = "shared by the machines"
    site = serve({"/": page("tea")})
    product.run("crawl", site.url, "--background", "--cookie", "a=1")
    product.start("worker", WEBCRAWL_DATA_DIR=str(product.folder / "elsewhere"))
    eventually(lambda: product.sql("SELECT state FROM crawls_crawl") == [("finished",)])
    assert site.requests[-1].headers["Cookie"] == "a=1"
    assert product.search("tea")["total"] == 1
