"""Finding stored pages. `results.search` is the way in, and `indexer.update` keeps the index current."""
