"""An office's files, crawled as a folder, over FTP and as a site's attachments.  bench/run files"""

import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, unquote

from bench.support import office_files
from bench.support.office_files import File
from bench.support.product import fresh_product
from bench.support.sites import served
from crawls.web import urls
from tests.support.files import fill
from tests.support.ftp_server import FtpServer


def faults(product, start: str, share: dict[str, File]) -> list[str]:
    def path_of(url: str) -> str:
        return unquote(urls.archive_of(url).removeprefix(start))

    reasons = {path_of(url): reason for url, reason in product.sql("SELECT url, reason FROM crawls_visit")}
    wrong = []
    for path, file in share.items():
        results = product.api_search(f'"{file.word}"')["results"]
        is_found = [path_of(result["url"]) for result in results] == [path]
        if (reasons.get(path) != file.reason) if file.reason else not is_found:
            wrong.append(f"{path}: expected {file.reason or 'a result'}; the crawl said {reasons.get(path)!r}")
    return wrong


def measure(way: str, start: str, share: dict[str, File]) -> None:
    with fresh_product() as product:
        began = time.perf_counter()
        product.run("crawl", start, "--public")
        first = time.perf_counter() - began
        product.run("crawl", start)
        second = time.perf_counter() - began - first
        product.serve()
        wrong = faults(product, start, share)
        print(f"{way}: {len(share) - len(wrong)} right, in {first:.1f} s, and {second:.1f} s the second time")
        print(*wrong, sep="\n", flush=True)


def main() -> None:
    share = office_files.share()
    print(f"{len(share)} files:", dict(Counter(str(file.reason or "readable") for file in share.values())))
    with tempfile.TemporaryDirectory() as work:
        folder = fill(Path(work), {path: file.body for path, file in share.items()})
        measure("Folder", folder.as_uri() + "/", share)
        with closing(FtpServer(folder)) as server:
            measure("FTP", server.url, share)
        links = "".join(f'<p><a href="{quote(path)}">点击下载</a>' for path in share)
        fill(folder, {"index.html": f"<meta charset=utf-8><h1>资料下载</h1>{links}"})
        with served(folder) as url:
            measure("Attachments", url, share)


if __name__ == "__main__":
    main()
