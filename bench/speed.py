"""The whole `crawl` command on MySQL, until every page can be found, beside Scrapy.  bench/run speed [SITE…]"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from bench.support.product import fresh_product
from bench.support.sites import DATA, MANUALS, folder_of, served

ROUNDS = {"postgresql": 3, "python": 3}


def scrapy_python() -> Path:
    venv = DATA / "scrapy"
    if not (venv / "bin/scrapy").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "-q", "scrapy==2.19.*", "mysqlclient"], check=True)
    return venv / "bin/python"


def ours(url: str) -> tuple[int, float]:
    with fresh_product() as product:
        began = time.perf_counter()
        product.run("crawl", url, "-d", "all", "-t", 16)
        seconds = time.perf_counter() - began
        assert product.sql("SELECT COUNT(*) FROM crawls_changedpage") == [(0,)]
        return product.sql("SELECT COUNT(*) FROM crawls_page")[0][0], seconds


def theirs(url: str) -> tuple[int, float]:
    command = [scrapy_python(), "-P", Path(__file__).parent / "peers" / "spider.py", url]
    with fresh_product() as product:
        product.sql("CREATE TABLE webdata (id SERIAL PRIMARY KEY, url TEXT, html LONGTEXT, puredata LONGTEXT)")
        began = time.perf_counter()
        subprocess.run([*command, product.env["DATABASE_URL"]], check=True)
        seconds = time.perf_counter() - began
        return product.sql("SELECT COUNT(*) FROM webdata")[0][0], seconds


def measure(name: str) -> None:
    ratios = []
    with served(folder_of(name)) as url:
        for _ in range(ROUNDS.get(name, 1)):
            (pages, seconds), (peer_pages, peer_seconds) = ours(url), theirs(url)
            ratios.append(pages / seconds / (peer_pages / peer_seconds))
            print(f"  {pages:,} pages in {seconds:.1f} s; Scrapy {peer_pages:,} in {peer_seconds:.1f} s", flush=True)
    print(f"{name}: {median(ratios):.1f} times Scrapy's rate", flush=True)


if __name__ == "__main__":
    for site in sys.argv[1:] or MANUALS:
        measure(site)
