import pytest

from search.backends import configured


@pytest.fixture(params=["tantivy", "opensearch"], autouse=True)
def backend(request, db):
    """The back end under test. Searches and the indexer use it too."""
    if request.param == "opensearch":
        request.getfixturevalue("on_opensearch")
    return configured.backend()
