"""The engines that can hold the index. They store documents, and answer queries with page ids.

Deciding what to index is left to `search.indexer`, and showing pages to `search.results`. Read `base.py` first: it is
the whole interface. Other code gets its back end from `configured.backend()`, and imports no back end's folder.
"""
