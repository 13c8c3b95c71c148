"""1,000 watches over a crawl of 10,000 changed pages, and the requests of a look for new pages.  bench/run watches"""

import json
import os
import random
import re
import tempfile
import time
from pathlib import Path

import requests

from bench.support.product import fresh_product
from bench.support.sites import served
from tests.support.product import Product
from tests.support.server import Server
from tests.support.tenders import Tenders

PAGES, ON_A_LIST, WATCHES = 10_000, 100, 1000
_chance = random.Random(1)
# Half are Chinese. Each is on some dozens of pages.
WORDS = ["".join(_chance.choices("bcdfghjklmnpqrtvwxz", k=7)) for _ in range(10_000)]
WORDS += ["".join(chr(_chance.randrange(0x4E00, 0x5E00)) for _ in range(3)) for _ in range(10_000)]
WORDS = _chance.sample(WORDS, len(WORDS))
# A tenth of the watches are on a word that every page has.
COMMON = "tender"


def words_of(number: int) -> list[str]:
    return [COMMON, *random.Random(number).choices(WORDS, k=100)]


def write_site(folder: Path, edition: int) -> None:
    for number in range(PAGES):
        words = words_of(number)
        paragraphs = "".join(f"<p>{' '.join(words[start : start + 20])}.</p>" for start in range(0, len(words), 20))
        deadline = f"<p>Bids for lot {number} close after {edition + 10} days.</p>"
        (folder / f"{number}.html").write_text(f"<meta charset=utf-8><h1>Lot {number}</h1>{paragraphs}{deadline}")
    for first in range(0, PAGES, ON_A_LIST):
        links = "".join(f'<li><a href="{each}.html">Lot {each}</a>' for each in range(first, first + ON_A_LIST))
        (folder / f"list-{first}.html").write_text(links)
    lists = (f'<li><a href="list-{first}.html">From lot {first}</a>' for first in range(0, PAGES, ON_A_LIST))
    (folder / "index.html").write_text("".join(lists))


def wait_until_none(product: Product, rows: str) -> float:
    while product.sql(f"SELECT 1 FROM {rows} LIMIT 1"):
        time.sleep(0.5)
    return time.perf_counter()


def crawl(product: Product, url: str, name: str) -> float:
    """Returns when the crawl ended."""
    product.run("crawl", url, "--background")
    began = time.perf_counter()
    ended = wait_until_none(product, "crawls_crawl WHERE finished_at IS NULL")
    applied = wait_until_none(product, "crawls_change WHERE state = 'approved'")
    wait_until_none(product, "crawls_template WHERE is_due")
    final = wait_until_none(product, "crawls_changedpage WHERE NOT applied")
    after = f"applied {applied - ended:.0f} s later, searchable and final {final - ended:.0f} s later"
    print(f"{name}: crawled in {ended - began:.0f} s; {after}", flush=True)
    return ended


def many_watches() -> None:
    hook = Server({"*": "ok"})
    broker = os.environ["TEST_BROKER_URL"]
    with tempfile.TemporaryDirectory() as work, served(Path(work)) as url, fresh_product(broker=broker) as product:
        product.serve()
        for edition, name in enumerate(["The first crawl", "No watches"]):
            write_site(Path(work), edition)
            crawl(product, url, name)
        api = requests.Session()
        api.headers["Authorization"] = f"Bearer {product.run('token').stdout.strip()}"
        # The second word makes each query differ, and excludes nothing.
        queries = [word if number % 10 else f"{COMMON} -x{number}" for number, word in enumerate(WORDS[:WATCHES])]
        for number, query in enumerate(queries):
            asked = {"query": query, "notify": [f"{hook.url}{number}"]}
            api.post(f"{product.address}/api/watches", json=asked).raise_for_status()
        write_site(Path(work), 2)
        ended = crawl(product, url, f"{WATCHES:,} watches")
        matched = wait_until_none(product, "watches_news WHERE due_at IS NOT NULL")
        sent = wait_until_none(product, "watches_report WHERE due_at IS NOT NULL")
        print(f"Matched {matched - ended:.0f} s after the crawl ended, and all sent after {sent - ended:.0f} s")
        check_messages(hook, queries)
        product.sql("DELETE FROM watches_report")
        product.sql("DELETE FROM watches_watch")
        wait_until_none(product, "crawls_consumer")
        write_site(Path(work), 3)
        crawl(product, url, "No watches again")
    hook.close()


def check_messages(hook: Server, queries: list[str]) -> None:
    having = dict.fromkeys((query.split()[0] for query in queries), 0)
    for number in range(PAGES):
        for word in having.keys() & set(words_of(number)):
            having[word] += 1
    titles = {int(request.path[1:]): json.loads(request.body)["title"] for request in hook.requests}
    told = {number: int(re.search(r"[\d,]+", title)[0].replace(",", "")) for number, title in titles.items()}
    right = sum(told.get(number, 0) == having[query.split()[0]] for number, query in enumerate(queries))
    print(f"{len(hook.requests):,} messages; {right:,} watches were told the right number of pages", flush=True)


def look_for_new_pages() -> None:
    site = Tenders(total=5000, on_a_list=20)
    server = Server({"*": site})
    with fresh_product() as product:
        product.run("crawl", server.url, "-d", "all")
        whole = len(server.requests)
        new = [server.origin + site.publish("电梯") for _ in range(3)]
        server.requests.clear()
        product.run("crawl", server.url, "--new-only")
        found = {url for (url,) in product.sql("SELECT url FROM crawls_page")} & set(new)
    look = len(server.requests)
    print(f"--new-only: {look} requests of {whole:,} ({look / whole:.2%}), and {len(found)} of 3 new notices")
    server.close()


if __name__ == "__main__":
    look_for_new_pages()
    many_watches()
