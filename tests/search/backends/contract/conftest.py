import pytest

from search.backends import configured
from search.backends.tantivy.backend import TantivyBackend

BACKENDS = {"tantivy": TantivyBackend}


@pytest.fixture(params=BACKENDS, autouse=True)
def backend(request, db, monkeypatch):
    """The back end under test. Searches and the indexer use it too."""
    chosen = BACKENDS[request.param]()
    monkeypatch.setattr(configured, "backend", lambda: chosen)
    return chosen
