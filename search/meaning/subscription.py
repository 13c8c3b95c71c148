"""The vectors' place among the consumers of changes. It needs no model, and none of the extra's libraries."""

from crawls.changes import consumers
from crawls.models import Consumer


def end() -> None:
    """Keep no more changes for any vectors. When embedding next runs, it compares every page with its vectors."""
    for name in Consumer.objects.filter(name__startswith="vectors ").values_list("name", flat=True):
        consumers.retire(name)
