"""Many generated pages in each back end: the rate of indexing, the size, and the latency.

bench/run --opensearch million [PAGES]
"""

import os
import sys
import time
from statistics import median

import requests

from bench.support import generated
from bench.support.product import fresh_product, is_answered
from tests.support.product import Product

QUERIES = {
    "A number that is on a few pages": "12345",
    "A word that is on 2% of the pages": generated.WORDS[0],
    "Three such words": " ".join(generated.WORDS[:3]),
    "A word that is on every page": "tea",
    "A Chinese phrase that is eight times on every page": "周末供应",
    "Two Chinese words that are eight times on every page": "图书馆 绿茶",
}
WARM_UPS = 3
TRIES = 7


def run_to_its_end(product: Product, *words: object, **how: object) -> float:
    """`Product.run` would not wait so long."""
    began = time.perf_counter()
    command = product.start(*words, **how)
    command.communicate()
    assert not command.returncode, command.errors.read_text()
    return time.perf_counter() - began


def index_bytes(product: Product, session: requests.Session) -> int:
    if cluster := product.env["WEBCRAWL_SEARCH_URL"]:
        return int(session.get(f"{cluster}*/_stats/store").json()["_all"]["primaries"]["store"]["size_in_bytes"])
    return sum(path.stat().st_size for path in (product.folder / "data/index").rglob("*"))


def search(product: Product, session: requests.Session, query: str) -> requests.Response:
    if cluster := product.env["WEBCRAWL_SEARCH_URL"]:
        # It would remember the counts of a query that is repeated.
        session.post(f"{cluster}/_cache/clear", params={"request": "true", "query": "true"}).raise_for_status()
    return session.get(f"{product.address}/api/search", params={"q": query})


def measure(product: Product, size: int) -> None:
    session = requests.Session()
    session.trust_env = False
    seconds = run_to_its_end(product, "reindex")
    print(f"  indexed in {seconds:.0f} s, which is {size / seconds:.0f} pages a second", flush=True)
    server = product.serve()
    for name, query in QUERIES.items():
        answers = [search(product, session, query) for _ in range(WARM_UPS + TRIES)]
        milliseconds = 1000 * median(answer.elapsed.total_seconds() for answer in answers[WARM_UPS:])
        refused = sum(not is_answered(answer) for answer in answers[WARM_UPS:])
        outcome = f"{refused} refused" if refused else f"{answers[-1].json()['total']:,} pages"
        print(f"  {name}: {milliseconds:.0f} ms, {outcome}", flush=True)
    print(f"  the index has {index_bytes(product, session) / 1e9:.2f} GB")
    server.terminate()
    server.wait()


def main(size: int) -> None:
    with fresh_product() as product:
        cluster = product.env.get("WEBCRAWL_SEARCH_URL")
        product.env["WEBCRAWL_SEARCH_URL"] = ""
        with generated.hosts(1) as [origin]:
            product.run("crawl", f"{origin}/100/0", "-d", "all", "--public")
        run_to_its_end(product, size, program=("-m", "bench.support.loading"))
        assert product.sql("SELECT COUNT(*) FROM crawls_page") == [(size,)]
        print(f"The embedded index, with {size:,} pages")
        measure(product, size)
        if os.environ.get("BENCH_OPENSEARCH"):
            product.env["WEBCRAWL_SEARCH_URL"] = cluster
            print("OpenSearch")
            measure(product, size)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
