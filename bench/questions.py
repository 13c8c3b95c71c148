"""nDCG@10 on public sets of questions, beside plain BM25: bench/run questions FOLDER [SET ...]

With WEBCRAWL_EMBEDDING_MODEL set, the pages are embedded first.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean
from urllib.parse import quote

from bench.peers import bm25
from bench.support import question_sets
from bench.support.product import embed, fresh_product
from bench.support.question_sets import QuestionSet
from bench.support.sites import served
from tests.support.product import Product


def figures(questions: QuestionSet, search: Callable[[str], list[str]]) -> str:
    tuned, held_out = (
        [question_sets.ndcg(search(query), grades) for query, grades in half]
        for half in (questions.to_tune_on, questions.held_out)
    )
    return f"{mean(tuned + held_out):.3f} (tuned half {mean(tuned):.3f}, other half {mean(held_out):.3f})"


def first_ten(product: Product, query: str) -> list[str]:
    return [question_sets.name_of(hit["url"]) for hit in product.get(f"/api/search?q={quote(query)}")["results"]]


def measure(folder: Path, name: str) -> None:
    questions = question_sets.load(folder, name)
    with tempfile.TemporaryDirectory() as site, fresh_product() as product:
        question_sets.write_site(questions.pages, Path(site))
        with served(Path(site)) as url:
            product.run("crawl", url, "-d", "1", "--public")
        if os.environ.get("WEBCRAWL_EMBEDDING_MODEL"):
            embed(product)
        product.serve()
        ours = figures(questions, partial(first_ten, product))
    plain = figures(questions, partial(bm25.first_ten, [bm25.Field(questions.pages)]))
    print(f"{name:19} Webcrawl {ours}   BM25 {plain}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for chosen in sys.argv[2:] or question_sets.NAMES:
        measure(Path(sys.argv[1]), chosen)
