"""Articles, headlines and dates of real saved pages, beside trafilatura's.  bench/run articles FOLDER"""

import json
import lzma
import re
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import mean
from typing import Any

from bench.peers.environments import trafilatura_command
from bench.support.product import fresh_product
from tests.support.server import Server

Rows = list[dict[str, Any]]


def ours(pages: Rows) -> Rows:
    """Each page is a site of its own, so that no template can be learnt."""
    with ExitStack() as servers, fresh_product() as product:
        urls = [servers.enter_context(closing(Server({"/": page["html"]}))).url for page in pages]
        for url in urls:
            product.run("crawl", url, "-d", 0, "--ignore-robots")
        stored = {row["url"]: row for row in map(json.loads, product.run("export").stdout.split("\n")[:-1])}
    return [stored.get(url, {}) for url in urls]


def theirs(pages: Rows) -> Rows:
    given = json.dumps([page["html"] for page in pages])
    written = subprocess.run(trafilatura_command(), input=given, stdout=subprocess.PIPE, text=True, check=True)
    found: Rows = json.loads(written.stdout)
    return found


def runs_of_four(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(1, len(words) - 3)))


def text_f1(pages: Rows, found: Rows) -> str:
    precisions, recalls = [], []
    for page, row in zip(pages, found, strict=True):
        right, given = runs_of_four(page["text"]), runs_of_four(row.get("article") or "")
        shared = (right & given).total()
        precisions.append(shared / given.total())
        recalls.append(shared / right.total())
    precision, recall = mean(precisions), mean(recalls)
    return f"{2 * precision * recall / (precision + recall):.3f}"


def right_headlines(pages: Rows, found: Rows) -> str:
    pairs = ((page["title"], row.get("headline") or "") for page, row in zip(pages, found, strict=True))
    return f"{sum(''.join(right.split()) == ''.join(given.split()) for right, given in pairs)} of {len(pages)}"


def right_dates(pages: Rows, found: Rows) -> str:
    pairs = ((labelled_day(page), row.get("published")) for page, row in zip(pages, found, strict=True))
    return f"{sum(right == given for right, given in pairs)} of {len(pages)}"


def labelled_day(page: dict[str, Any]) -> str | None:
    """A label that is no day, such as null or "nan", says that the page shows none."""
    day = re.match(r"\d{4}-\d\d-\d\d", str(page["date"]))
    return day[0] if day else None


MEASURES = {
    "articles": {"article text, F1": text_f1},
    "news-zh": {"Chinese headlines": right_headlines, "Chinese dates": right_dates},
    "dates": {"dates": right_dates},
}


def main(folder: Path) -> None:
    for name, measures in MEASURES.items():
        pages = json.loads(lzma.decompress((folder / f"{name}.json.xz").read_bytes()))
        our_rows, their_rows = ours(pages), theirs(pages)
        for title, measure in measures.items():
            print(f"{title}: {measure(pages, our_rows)}; trafilatura {measure(pages, their_rows)}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Name the folder with the sets of pages. docs/benchmarks.md says what they are.")
    main(Path(sys.argv[1]))
