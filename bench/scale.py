"""Ten times the pages: the rate, the memory, the pages' answers, deletion, and fairness.  bench/run scale [PAGES]"""

import os
import re
import sys
import time
from pathlib import Path
from statistics import median

import requests

from bench.support import generated
from bench.support.product import fresh_product
from tests.support.product import Product, children
from tests.support.waiting import eventually

QUERIES = {
    "next visits": "SELECT * FROM crawls_visit WHERE lane_id = 1 AND (retry_at IS NULL OR retry_at < NOW()) "
    "AND id NOT IN (1, 2) ORDER BY `rank`, depth, id LIMIT 500",
    "known links": "SELECT * FROM crawls_visit WHERE crawl_id = 1 AND `key` IN (1, 2, 3)",
    "latest": "SELECT * FROM crawls_visit WHERE crawl_id = 1 AND seq > 9000 AND attempts ORDER BY seq DESC LIMIT 12",
    "duplicates": "SELECT url FROM crawls_page WHERE site_id = 1 AND digest IN (1, 2, 3)",
}


def megabytes(pid: int, measure: str) -> float:
    try:
        return int(re.findall(rf"{measure}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024
    except (OSError, IndexError):
        return 0


def crawl(product: Product, origin: str, size: int) -> float:
    began, plans = time.perf_counter(), {}
    # The most ever resident, and the part of it that is not mapped files, which the kernel can take back.
    memory = {"VmHWM": 0.0, "RssAnon": 0.0}
    command = product.start("crawl", f"{origin}/{size}/0", "-d", "all", "-t", 16)
    while command.poll() is None:
        for pid in [command.pid, *children(command.pid)]:
            memory = {measure: max(most, megabytes(pid, measure)) for measure, most in memory.items()}
        if not plans and time.perf_counter() - began > 30:
            plans = {name: product.sql(f"EXPLAIN {query}")[0] for name, query in QUERIES.items()}
        time.sleep(1)
    rate = size / (time.perf_counter() - began)
    assert product.sql("SELECT COUNT(*) FROM crawls_page") == [(size,)], command.errors.read_text()
    print(f"{size:,} pages: {rate:.0f} a second, at most {memory['VmHWM']:.0f} MB in a process")
    print(f"  {memory['RssAnon']:.0f} MB without mapped files")
    for name, plan in plans.items():
        print(f"  EXPLAIN {name}: {plan[4]} on {plan[6]}, {plan[11]}")
    return rate


def answers(product: Product, session: requests.Session) -> None:
    lists = [f"/admin/crawls/{model}/" for model in ("site", "crawl", "visit", "page")]
    for path in ["/crawls/1/", "/crawls/1/visits/", *lists, "/admin/crawls/page/?q=tea", "/?q=tea", "/?q=图书馆+绿茶"]:
        responses = [session.get(product.address + path, allow_redirects=False) for _ in range(5)]
        assert {response.status_code for response in responses} == {200}
        print(f"  {path}: {1000 * median(response.elapsed.total_seconds() for response in responses):.0f} ms")


def post(product: Product, session: requests.Session, path: str, **fields: str) -> None:
    session.post(
        product.address + path, {"csrfmiddlewaretoken": session.cookies["csrftoken"], **fields}
    ).raise_for_status()


def small_crawls(product: Product, session: requests.Session, origins: list[str], size: int) -> float:
    began = time.perf_counter()
    for origin in origins:
        post(product, session, "/crawls/new/", url=f"{origin}/{size}/0", depth="all")
    done = f"SELECT COUNT(*) FROM crawls_crawl WHERE state = 'finished' AND counts->'$.stored' = {size}"
    eventually(lambda: product.sql(done) == [(len(origins),)], 900)
    return time.perf_counter() - began


def main(size: int) -> None:
    with generated.hosts(51) as (large, *small):
        with fresh_product() as product:
            tenth = crawl(product, large, size // 10)
        with fresh_product(broker=os.environ["TEST_BROKER_URL"]) as product:
            print(f"The larger rate is {crawl(product, large, size) / tenth:.0%} of the smaller")
            product.serve()
            session = requests.Session()
            session.trust_env = False
            session.get(product.run("login").stdout.strip())
            answers(product, session)
            post(product, session, "/crawls/1/again/")
            seconds = small_crawls(product, session, small, 40)
            [(state, visits)] = product.sql("SELECT state, last_seq FROM crawls_crawl WHERE id = 2")
            print(f"50 sites of 40 pages ended in {seconds:.0f} s; the large one is {state}, at {visits:,} visits")
            began = time.perf_counter()
            post(product, session, "/admin/crawls/site/1/delete/", post="yes")
            print(f"Deleting the large site answered in {time.perf_counter() - began:.1f} s")
            print(f"  a crawl of 1,000 pages meanwhile took {small_crawls(product, session, small[:1], 1000):.1f} s")
            eventually(lambda: not product.sql("SELECT id FROM crawls_site WHERE id = 1"), 3600)
            print(f"  its rows were gone after {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200_000)
