"""Finding stored pages, and keeping the index equal to them. Storing pages is left to `crawls`.

Read `results.py` first. It takes a query through the four steps: parse (`query/`), retrieve (`backends/`), rerank
(`reranking.py`) and present (`present/`). Then read `indexer.py`, the consumer of changes that feeds the index.
"""

# Importing it makes the import paths of version 1 work.
import crawls  # noqa: F401
