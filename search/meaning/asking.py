"""The pages that are close to a query in meaning."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from django.conf import settings
from django.utils.translation import gettext as _

from crawls.changes import consumers
from search.backends import configured
from search.meaning import model
from search.query.filters import Filters
from search.query.syntax import Query

log = logging.getLogger(__name__)

MOST_PASSAGES = 200
MOST_PAGES = 30
# On a scale where unrelated texts have 0 and equal ones 1.
LEAST_CLOSENESS = 0.25
# A page must also have this share of the best page's closeness.
LEAST_SHARE_OF_THE_BEST = 0.6
# With more pages that keep to a query's phrases, operators and exclusions, those apply after the nearest are chosen.
_MOST_PAGES_TO_CHOOSE_FROM = 20_000


@dataclass
class Meant:
    """Both are by page id."""

    # From 0, for a page that only just passes, towards 1.
    closeness: dict[int, float] = field(default_factory=dict)
    # The start and end of the closest passage.
    passages: dict[int, tuple[int, int]] = field(default_factory=dict)
    notice: str = ""


def close_to(typed: str, query: Query, sites: Sequence[int], filters: Filters) -> Meant:
    words = _words(typed, query)
    if not model.is_set() or not words:
        return Meant()
    try:
        model.check_extra()
        return _close_to(words, query, sites, filters)
    except model.Unavailable as error:
        _log_once(str(error))
        return Meant(notice=_("Search by meaning is not available, so only the words were looked for."))


def warm_up() -> None:
    """Load the model before the first visitor has to wait for it. `close_to` tells of any failure."""
    if model.is_set():
        close_to("warm up", Query(), [], Filters())


@cache
def _log_once(reason: str) -> None:
    log.warning("%s", reason)


def _words(typed: str, query: Query) -> str:
    """What the model reads. A query with syntax is cut down to its plain words, and may have none."""
    if query.is_plain:
        return typed
    return " ".join(term.typed for choice in query.wanted for term in choice if term.is_plain and len(choice) == 1)


def _close_to(words: str, query: Query, sites: Sequence[int], filters: Filters) -> Meant:
    # Here, because it needs the extra.
    from search.meaning import vectors

    unfinished = Meant(
        notice=_("Search by meaning is still being prepared, so some pages are found only by their words.")
    )
    try:
        with vectors.opened() as stored:
            # Where there are vectors, the model has been downloaded, so no visitor waits for the network.
            if not stored.is_for(settings.WEBCRAWL_EMBEDDING_MODEL):
                return unfinished
            loaded = model.load(may_download=False)
            if not stored.is_made_by(loaded):
                return unfinished
            state = stored.state()
            vector = loaded.queries([words])[0]
            allowed = None
            if not query.is_plain:
                allowed = configured.backend().keeping_to(query, sites, _MOST_PAGES_TO_CHOOSE_FROM)
            nearest = stored.nearest(vector, MOST_PASSAGES, sites, filters, allowed)
    except vectors.Damaged:
        return unfinished
    is_following = consumers.is_subscribed(state.consumer) and consumers.is_caught_up(state.consumer)
    meant = Meant() if is_following and state.scanned_to is None else unfinished
    # A model has a vector for anything, and some passage is always nearest to it.
    if not nearest or (loaded.gibberish @ vector).max() > nearest[0].cosine:
        return meant
    closeness = [(each.cosine - loaded.unrelated) / (1 - loaded.unrelated) for each in nearest]
    least = max(LEAST_CLOSENESS, LEAST_SHARE_OF_THE_BEST * closeness[0])
    for passage, close in zip(nearest, closeness, strict=True):
        if close >= least and passage.page_id not in meant.closeness and len(meant.closeness) < MOST_PAGES:
            meant.closeness[passage.page_id] = close - least
            meant.passages[passage.page_id] = passage.start, passage.end
    return meant
