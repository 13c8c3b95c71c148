"""The vectors' place among the consumers of changes. It needs no model, and none of the extra's libraries."""

from datetime import timedelta

from django.conf import settings

from crawls.changes import consumers
from crawls.models import Consumer

_FORGOTTEN_AFTER = timedelta(days=7)


def end() -> None:
    """Keep no more changes for any vectors. When embedding next runs, it compares every page with its vectors."""
    for name in _names():
        consumers.retire(name)


def end_abandoned() -> None:
    """With OpenSearch, other servers have vectors too. Only those that have long taken no changes are ended."""
    if not settings.WEBCRAWL_SEARCH_URL:
        end()
        return
    for name in _names():
        if consumers.backlog(name).seconds > _FORGOTTEN_AFTER.total_seconds():
            consumers.retire(name)


def _names() -> list[str]:
    return list(Consumer.objects.filter(name__startswith="vectors ").values_list("name", flat=True))
