"""All six sites in one index: how soon a stored page is found, and how fast a search is beside its peers.

bench/run latency [SITE ...]

With WEBCRAWL_EMBEDDING_MODEL set, the pages are then embedded, and the searches are timed again.
"""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlsplit

import MySQLdb
import requests

from bench.peers import meilisearch
from bench.support import judgments
from bench.support.product import embed, fresh_product
from bench.support.sites import MANUALS, folder_of, served
from tests.support.product import Product, children


def lags(product: Product, url: str) -> Iterator[float]:
    """While the site is crawled at full speed, keep asking for the page that was stored last."""
    before = product.sql("SELECT COALESCE(MAX(id), 0) FROM crawls_page")[0][0]
    command = product.start("crawl", url, "-d", "all", "--public")
    while command.poll() is None:
        time.sleep(0.5)
        for pk, address, at in product.sql(
            f"SELECT id, url, changed_at FROM crawls_page WHERE id > {before} ORDER BY id DESC LIMIT 1"
        ):
            before = pk
            # It may have given way to a duplicate since.
            while not product.api_search(f"site:{address}")["total"] and product.sql(
                f"SELECT 1 FROM crawls_page WHERE id = {pk}"
            ):
                time.sleep(0.1)
            yield (datetime.now(UTC) - at.replace(tzinfo=UTC)).total_seconds()


def timed(name: str, search: Callable[[str], object], queries: list[str]) -> list[float]:
    times = []
    for query in queries:
        began = time.perf_counter()
        search(query)
        times.append(1000 * (time.perf_counter() - began))
    print(f"{name:12} p50 {median(times):7.1f} ms   p95 {quantiles(times, n=20)[-1]:7.1f} ms", flush=True)
    return times


def print_memory(server_id: int) -> None:
    for process_id, command in children(server_id).items():
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process_id}/status").read_text())[0]
        print(f"{command.partition('roles ')[2]:12} {int(peak) / 1000:,.0f} MB at its peak")


def main(sites: list[str]) -> None:
    queries = [query for name in ("postgresql", "libreoffice") for query, _ in judgments.halves(name)[1][:150]]
    with fresh_product() as product, ExitStack() as stack:
        model = product.env.pop("WEBCRAWL_EMBEDDING_MODEL", "")
        server_process = product.serve()
        for name in sites:
            waits = list(lags(product, stack.enter_context(served(folder_of(name)))))
            print(
                f"{name:12} found after {median(waits):.1f} s, at worst {max(waits):.1f} s ({len(waits)})", flush=True
            )
        print(
            "{:,} pages, {:,} MB of text".format(
                *product.sql("SELECT COUNT(*), SUM(LENGTH(puredata)) DIV 1e6 FROM crawls_page")[0]
            )
        )
        peer = stack.enter_context(meilisearch.loaded_from(product))
        session = requests.Session()
        session.trust_env = False

        def ours(query: str) -> object:
            return session.get(f"{product.address}/api/search", params={"q": query}).json()["results"]

        for search in (ours, peer):
            for query in ("warm up", "预热"):
                search(query)
        our_times = timed("Webcrawl", ours, queries)
        timed("Meilisearch", peer, queries)
        server = urlsplit(os.environ["TEST_DATABASE_URL"])
        cursor = MySQLdb.connect(
            server.hostname, server.username, server.password or "", product.database, server.port
        ).cursor()

        def scan(query: str) -> object:
            words = [f"%{word}%" for word in query.split()]
            return cursor.execute(
                "SELECT id FROM crawls_page WHERE " + " AND ".join(["puredata LIKE %s"] * len(words)), words
            )

        scan_times = timed("LIKE", scan, queries[::15])
        cursor.connection.close()
        print(f"On those {len(scan_times)} queries, {sum(scan_times) / sum(our_times[::15]):.0f} times as fast as LIKE")
        if model:
            server_process.terminate()
            server_process.wait()
            product.env["WEBCRAWL_EMBEDDING_MODEL"] = model
            embed(product)
            server_process = product.serve()
            ours("warm up")
            timed("With a model", ours, queries)
            print_memory(server_process.pid)


if __name__ == "__main__":
    main(sys.argv[1:] or list(MANUALS))
