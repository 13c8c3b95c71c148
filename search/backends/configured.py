"""The one place that says which back end this installation uses."""

from search.backends.base import Backend
from search.backends.tantivy.backend import TantivyBackend


def backend() -> Backend:
    return TantivyBackend()
