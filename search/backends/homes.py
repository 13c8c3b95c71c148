"""Where this database's index is: in one data folder, or in a cluster. A home is an id for such a place."""

from search.backends.base import Elsewhere
from search.models import IndexState


def claim(home: str) -> None:
    # Reading makes the row, if there is none.
    IndexState.read()
    IndexState.objects.exclude(home=home).update(home=home, live="", building="", damaged_at=None)


def state(home: str) -> IndexState:
    """Raises Elsewhere if another place has the index."""
    found = IndexState.read()
    if not found.home:
        IndexState.objects.filter(home="").update(home=home)
        found = IndexState.read()
    if found.home != home:
        raise Elsewhere
    return found
