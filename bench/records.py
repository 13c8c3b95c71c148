"""A record for each of PostgreSQL's SQL commands, beside a Scrapy spider with the same selectors."""

import json
import subprocess
import time

import tomli_w

from bench.peers.environments import spider_command
from bench.support.product import fresh_product
from bench.support.sites import folder_of, served

WITHIN = "dl.toc"
FIELDS = {
    "name": 'string(//div[@class="refnamediv"]/h2)',
    "purpose": 'substring-after(//div[@class="refnamediv"]/p, "— ")',
    "synopsis": 'string(//pre[@class="synopsis"])',
}


def rows(lines: str) -> list[list[str]]:
    return sorted([row[name] for name in FIELDS] for row in map(json.loads, lines.splitlines()))


if __name__ == "__main__":
    with served(folder_of("postgresql")) as url, fresh_product() as product:
        start = url + "sql-commands.html"
        fields = {name: {"xpath": xpath} for name, xpath in FIELDS.items()}
        rule = {"within": WITHIN, "follow": False, "record": "command", "fields": fields}
        (product.folder / "site.toml").write_text(tomli_w.dumps({"start": start, "threads": 16, "rules": [rule]}))
        peer = [*spider_command("commands_spider.py"), start, WITHIN, json.dumps(FIELDS)]
        began = time.perf_counter()
        product.run("crawl", "--config", "site.toml")
        between = time.perf_counter()
        theirs = rows(subprocess.check_output(peer, text=True))
        print(f"Webcrawl {between - began:.1f} s, Scrapy {time.perf_counter() - between:.1f} s")
        ours = rows(product.run("export", "--records").stdout)
    print(f"{len(ours)} records against {len(theirs)}; equal: {ours == theirs}")
    raise SystemExit(ours != theirs)
