"""Mean reciprocal rank beside Meilisearch's and BM25's, and whether any Chinese substring misses a page.

bench/run ranking [SITE ...]
"""

import random
import re
import sys
from collections.abc import Callable
from functools import partial
from statistics import mean
from typing import Any
from urllib.parse import quote

from bench.peers import bm25, meilisearch
from bench.support import judgments
from bench.support.product import fresh_product
from bench.support.sites import folder_of, served
from tests.support.product import Product

# For each site, the pages that are the answer key. Keywords in meta tags are in nobody's text.
ANSWER_KEYS = {"postgresql": "bookindex", "libreoffice": "bookindex", "openjdk": "index-files"}


def mrr(entries: list[judgments.Judged], search: Callable[[str], list[Any]]) -> float:
    def reciprocal(query: str, right: set[str]) -> float:
        paths = [hit["url"].split("/", 3)[3].partition("?")[0] or "index.html" for hit in search(query)]
        return next((1 / rank for rank, path in enumerate(paths[:10], 1) if path in right), 0)

    return mean(reciprocal(*entry) for entry in entries)


def first_ten(product: Product, query: str) -> Any:
    return product.get(f"/api/search?q={quote(query)}")["results"]


def recall(product: Product) -> None:
    pages = product.sql("SELECT url, CONCAT(title, '\n', puredata) FROM crawls_page ORDER BY url")
    runs = [run for _, text in pages for run in re.findall("[\u4e00-\u9fff]+", text)]
    rng, expected, missed = random.Random(1), 0, 0
    for _ in range(1000):
        length = rng.randint(1, 8)
        while len(run := rng.choice(runs)) < length:
            pass
        start = rng.randrange(len(run) - length + 1)
        query, found = run[start : start + length], set()
        while True:
            hits = product.get(f"/api/search?limit=100&offset={len(found)}&q={quote(query)}")["results"]
            found |= (whole := {hit["url"] for hit in hits if not hit["partial"]})
            if len(whole) < 100:
                break
        scanned = {url for url, text in pages if query in text}
        expected, missed = expected + len(scanned), missed + len(scanned - found)
    print(f"1,000 substrings: a scan finds {expected:,} pages, of which the index misses {missed}")


def bm25_with_fields(product: Product) -> Callable[[str], list[Any]]:
    rows = product.sql("SELECT url, title, headings, puredata FROM crawls_page")
    fields = [bm25.Field({row[0]: row[column] for row in rows}) for column in (1, 2, 3)]
    return lambda query: [{"url": url} for url in bm25.first_ten(fields, query)]


def measure(name: str) -> None:
    entries = judgments.halves(name)[1]
    with served(folder_of(name)) as url, fresh_product() as product:
        product.run("crawl", url, "-d", "all", "--public", "--deny", ANSWER_KEYS[name])
        product.serve()
        with meilisearch.loaded_from(product) as peer:
            ours, theirs = mrr(entries, partial(first_ten, product)), mrr(entries, peer)
        peers = f"Meilisearch {theirs:.3f}; BM25 with fields {mrr(entries, bm25_with_fields(product)):.3f}"
        print(f"{name}: MRR@10 over {len(entries):,} entries is {ours:.3f}; {peers}", flush=True)
        if name == "libreoffice":
            recall(product)


if __name__ == "__main__":
    for site in sys.argv[1:] or ANSWER_KEYS:
        measure(site)
