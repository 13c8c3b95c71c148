"""Where this database's index is: in one data folder, or in a cluster. A home is an id for such a place."""

from search.backends.base import Elsewhere, OtherSetting
from search.models import IndexState

# It starts the home of a cluster, and that of no data folder.
CLUSTER = "cluster-"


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
        raise OtherSetting if CLUSTER in found.home + home else Elsewhere
    return found
