"""The peer for records, run by Scrapy's own environment: one item for each SQL command."""

import json
import sys
from collections.abc import Iterator
from typing import Any

from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

URL, WITHIN, FIELDS = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])


class Spider(CrawlSpider):
    name = "commands"
    start_urls = [URL]
    rules = [Rule(LinkExtractor(restrict_css=WITHIN), callback="parse_item")]

    def parse_item(self, response: Any) -> Iterator[dict[str, str]]:
        yield {name: response.xpath(xpath).get().strip() for name, xpath in FIELDS.items()}


if __name__ == "__main__":
    settings = {"CONCURRENT_REQUESTS_PER_DOMAIN": 16, "DOWNLOAD_DELAY": 0, "TELNETCONSOLE_ENABLED": False}
    process = CrawlerProcess(settings | {"FEEDS": {"stdout:": {"format": "jsonlines"}}, "LOG_LEVEL": "ERROR"})
    process.crawl(Spider)
    process.start()
