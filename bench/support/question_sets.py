"""Public sets of queries over short passages. docs/benchmarks.md names their sources and gives their format."""

import gzip
import json
import math
import random
from html import escape
from pathlib import Path
from typing import NamedTuple

NAMES = ("questions-zh", "questions-en", "captions-zh", "captions-en", "questions-zh-to-en")

# A query, and the grade of each page that answers it.
Graded = tuple[str, dict[str, int]]


class QuestionSet(NamedTuple):
    pages: dict[str, str]
    to_tune_on: list[Graded]
    held_out: list[Graded]


def load(folder: Path, name: str) -> QuestionSet:
    data = json.loads(gzip.decompress((folder / f"{name}.json.gz").read_bytes()))
    queries = [(each["query"], each["right"]) for each in data["queries"]]
    random.Random(1).shuffle(queries)
    return QuestionSet(data["pages"], queries[::2], queries[1::2])


def write_site(pages: dict[str, str], folder: Path) -> None:
    """Each page is one paragraph. The start page links to them all, and asks not to be stored."""
    head = '<!doctype html><meta charset="utf-8">'
    for name, text in pages.items():
        (folder / f"{name}.html").write_text(f"{head}<p>{escape(text)}</p>")
    links = "".join(f'<a href="{name}.html">.</a>' for name in pages)
    (folder / "index.html").write_text(f'{head}<meta name="robots" content="noindex">{links}')


def name_of(url: str) -> str:
    return url.rpartition("/")[2].removesuffix(".html")


def ndcg(found: list[str], grades: dict[str, int]) -> float:
    """Over ten results, with linear gains."""

    def gain(in_order: list[int]) -> float:
        return sum(grade / math.log2(rank + 1) for rank, grade in enumerate(in_order[:10], 1))

    return gain([grades.get(name, 0) for name in found]) / gain(sorted(grades.values(), reverse=True))
