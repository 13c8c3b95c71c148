"""Four workers against one, on many slow hosts. Each worker has a data folder of its own."""

import os
import time
from itertools import pairwise
from typing import Any

from bench.support.product import fresh_product
from tests.support.server import Reply, Server, page
from tests.support.waiting import eventually

HOSTS, PAGES, THREADS, DELAY, ANSWER_SECONDS = 48, 10, 4, 0.5, 0.5


def chain(request: Any) -> Reply:
    return Reply(page(f"{request.headers['Host']}{request.path}", *map(str, range(1, PAGES))), wait=ANSWER_SECONDS)


def measure(workers: int) -> float:
    sites = [Server({"*": chain}) for _ in range(HOSTS)]
    with fresh_product(broker=os.environ["TEST_BROKER_URL"]) as product:
        product.env["WEBCRAWL_SECRET_KEY"] = "the same on every machine"
        product.serve()
        for number in range(1, workers):
            product.start("worker", WEBCRAWL_DATA_DIR=str(product.folder / f"machine-{number}"))
        eventually(lambda: product.sql("SELECT COUNT(*) FROM crawls_worker WHERE crawls") == [(workers,)])
        product.run("crawl", *(site.url for site in sites), "-t", THREADS, "--delay", DELAY, "--background")
        began = time.perf_counter()
        eventually(lambda: product.sql("SELECT state FROM crawls_crawl") == [("finished",)], 600)
        seconds = time.perf_counter() - began
        [(stored,)] = product.sql("SELECT COUNT(*) FROM crawls_page")
    twice = sum(len(site.paths) - len(set(site.paths)) for site in sites)
    gap = min(after.at - before.at for site in sites for before, after in pairwise(site.requests))
    print(f"{workers} workers: {stored} pages in {seconds:.1f} s, {twice} fetched twice, shortest gap {gap:.3f} s")
    for site in sites:
        site.close()
    return seconds


if __name__ == "__main__":
    print(f"Four are {measure(1) / measure(4):.2f} times as fast as one")
