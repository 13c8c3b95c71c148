"""The one place that says which back end this installation uses."""

from django.conf import settings

from search.backends.base import Backend
from search.backends.tantivy.backend import TantivyBackend


def backend() -> Backend:
    if not settings.WEBCRAWL_SEARCH_URL:
        return TantivyBackend()
    # Here, because it needs the extra.
    from search.backends.opensearch.backend import OpenSearchBackend

    return OpenSearchBackend(
        settings.WEBCRAWL_SEARCH_URL, settings.WEBCRAWL_SEARCH_SHARDS, settings.WEBCRAWL_SEARCH_CA_FILE
    )
