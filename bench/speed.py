"""The whole `crawl` command on MySQL, until every page can be found, beside Scrapy.  bench/run speed [SITE…]"""

import subprocess
import sys
import time
from statistics import median

from bench.peers.environments import spider_command
from bench.support.product import fresh_product
from bench.support.sites import MANUALS, folder_of, served

ROUNDS = 3


def ours(url: str) -> tuple[int, float]:
    with fresh_product() as product:
        began = time.perf_counter()
        product.run("crawl", url, "-d", "all", "-t", 16)
        seconds = time.perf_counter() - began
        assert product.sql("SELECT COUNT(*) FROM crawls_changedpage") == [(0,)]
        return product.sql("SELECT COUNT(*) FROM crawls_page")[0][0], seconds


def theirs(url: str) -> tuple[int, float]:
    command = [*spider_command("spider.py"), url]
    with fresh_product() as product:
        product.sql("CREATE TABLE webdata (id SERIAL PRIMARY KEY, url TEXT, html LONGTEXT, puredata LONGTEXT)")
        began = time.perf_counter()
        subprocess.run([*command, product.env["DATABASE_URL"]], check=True)
        seconds = time.perf_counter() - began
        return product.sql("SELECT COUNT(*) FROM webdata")[0][0], seconds


def measure(name: str) -> None:
    ratios = []
    with served(folder_of(name)) as url:
        for _ in range(ROUNDS):
            pages, seconds = ours(url)
            peer_pages, peer_seconds = theirs(url)
            rate, peer_rate = pages / seconds, peer_pages / peer_seconds
            ratios.append(rate / peer_rate)
            print(f"  {pages:,} pages in {seconds:.1f} s; Scrapy {peer_pages:,} in {peer_seconds:.1f} s", flush=True)
    print(f"{name}: {median(ratios):.1f} times Scrapy's rate", flush=True)


if __name__ == "__main__":
    for site in sys.argv[1:] or MANUALS:
        measure(site)
