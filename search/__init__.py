"""Finding stored pages, and keeping the index equal to them. Storing pages is left to `crawls`.

Read `results.py` first. It takes a query through the four steps:

- parse: `query/`
- retrieve: `retrieving.py`, which asks `backends/`, `meaning/` and `correcting/`, and `result_folding.py`
- rerank: `reranking.py`, on the pages that `matches.py` loads and the passages that `sections.py` finds
- present: `present/`

Then read `indexer.py`, the consumer of changes that feeds the index. `suggestions.py` answers while a visitor types,
and `explaining.py` says why a page is missing. `portal.py`, `staff/` and `query_log/` are for running it as one's own.
"""

# Importing it makes the import paths of version 1 work.
import crawls  # noqa: F401
