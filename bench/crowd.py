"""How many searches a second one server answers, to 20 clients, with and without a crawl.  bench/run crowd"""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles

import requests

from bench.support import generated, judgments
from bench.support.product import fresh_product, is_answered
from bench.support.sites import folder_of, served
from tests.support.product import Product
from tests.support.waiting import eventually

CLIENTS = 20
SECONDS = 60
SITES = ("postgresql", "libreoffice")


def client(product: Product, queries: list[str], number: int, until: float) -> list[requests.Response]:
    """It has an address of its own, as one address may hold only a part of the server's threads."""
    rng = random.Random(number)
    session = requests.Session()
    session.trust_env = False
    session.get_adapter(product.address).init_poolmanager(1, 1, source_address=(f"127.0.0.{2 + number}", 0))  # type: ignore[attr-defined]
    answers = []
    while time.monotonic() < until:
        answers.append(session.get(f"{product.address}/api/search", params={"q": rng.choice(queries)}))
    return answers


def stored(product: Product) -> int:
    return int(product.sql("SELECT COUNT(*) FROM crawls_page")[0][0])


def measure(name: str, product: Product, queries: list[str]) -> None:
    began, pages_before = time.monotonic(), stored(product)
    with ThreadPoolExecutor(CLIENTS) as pool:
        by_client = pool.map(lambda number: client(product, queries, number, began + SECONDS), range(CLIENTS))
        answers = [answer for its_answers in by_client for answer in its_answers]
    seconds = time.monotonic() - began
    times = [1000 * answer.elapsed.total_seconds() for answer in answers if is_answered(answer)]
    print(f"{name}: {len(times) / seconds:.1f} searches a second, and {len(answers) - len(times)} refused")
    print(f"  p50 {median(times):.0f} ms, p95 {quantiles(times, n=20)[-1]:.0f} ms")
    print(f"  {(stored(product) - pages_before) / seconds:.0f} pages stored a second", flush=True)


def main() -> None:
    queries = [query for name in SITES for query, _ in judgments.halves(name)[1]]
    with fresh_product() as product, generated.hosts(1) as [origin]:
        for name in SITES:
            with served(folder_of(name)) as url:
                product.run("crawl", url, "-d", "all", "--public")
        product.serve()
        product.api_search("warm up 预热")
        measure("With no crawl", product, queries)
        pages_before = stored(product)
        product.start("crawl", f"{origin}/1000000/0", "-d", "all", "-t", 16, "--public")
        eventually(lambda: stored(product) > pages_before + 500)
        measure("During a crawl", product, queries)


if __name__ == "__main__":
    main()
