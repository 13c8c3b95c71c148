import pytest


@pytest.fixture(autouse=True)
def on_each_backend(backend):
    """Every test in this folder is run on each."""
