"""The peer for crawling, run by Scrapy's own environment: it stores url, html and text, and builds no index."""

import sys
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import MySQLdb
from scrapy.crawler import CrawlerProcess
from scrapy.http import TextResponse
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

URL, SERVER = sys.argv[1], urlsplit(sys.argv[2])


class Store:
    def __init__(self) -> None:
        self.rows: list[tuple[str, str, str]] = []
        self.db = MySQLdb.connect(
            SERVER.hostname, SERVER.username, SERVER.password or "", SERVER.path[1:], SERVER.port, charset="utf8mb4"
        )

    def process_item(self, item: dict[str, str]) -> dict[str, str]:
        self.rows.append((item["url"], item["html"], item["text"]))
        if len(self.rows) >= 50:
            self.close_spider()
        return item

    def close_spider(self) -> None:
        self.db.cursor().executemany("INSERT INTO webdata (url, html, puredata) VALUES (%s, %s, %s)", self.rows)
        self.db.commit()
        self.rows = []


class Spider(CrawlSpider):
    name = "site"
    start_urls = [URL]
    rules = [Rule(LinkExtractor(allow_domains=[urlsplit(URL).netloc]), callback="parse_start_url", follow=True)]

    def parse_start_url(self, response: Any, **kwargs: Any) -> Iterator[dict[str, str]]:
        if isinstance(response, TextResponse):
            # This is the cheapest way to the text. It keeps scripts and styles, which Webcrawl leaves out.
            yield {"url": response.url, "html": response.text, "text": response.xpath("string(//body)").get()}


if __name__ == "__main__":
    process = CrawlerProcess(
        {
            "CONCURRENT_REQUESTS": 16,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
            "DOWNLOAD_DELAY": 0,
            "ITEM_PIPELINES": {Store: 1},
            "LOG_LEVEL": "ERROR",
            "TELNETCONSOLE_ENABLED": False,
            "HTTPPROXY_ENABLED": False,
        }
    )
    process.crawl(Spider)
    process.start()
