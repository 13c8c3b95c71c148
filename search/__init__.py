"""Finding stored pages. `results.search` is the way in, and `indexer.update` keeps the index current."""

# Importing it makes the import paths of version 1 work.
import crawls  # noqa: F401
