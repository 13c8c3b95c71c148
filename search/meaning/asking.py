"""The pages that are close to a query in meaning."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from django.conf import settings
from django.utils.translation import gettext as _

from crawls.changes import consumers
from search.backends import configured
from search.backends.base import Meaning
from search.meaning import model
from search.meaning.passages import Near
from search.query.filters import Filters
from search.query.syntax import Query

log = logging.getLogger(__name__)

MOST_PASSAGES = 200
_CROWDING_SHARE = 0.25
# So many pages get a better score for their meaning, and so many may be found by it alone.
MOST_SCORED = 100
MOST_FOUND = 30
# To be found by meaning alone, on a scale where unrelated texts have 0 and equal ones 1.
LEAST_CLOSENESS = 0.22
# Such a page must also have these shares of the best page's closeness, and of the query's closeness to gibberish.
LEAST_SHARE_OF_THE_BEST = 0.6
LEAST_SHARE_OF_GIBBERISH = 0.55
# With more pages that keep to a query's phrases, operators and exclusions, those apply after the nearest are chosen.
_MOST_PAGES_TO_CHOOSE_FROM = 20_000


@dataclass
class Meant:
    meaning: Meaning = field(default_factory=Meaning)
    # For each page that is found by meaning, the start and end of its closest passage.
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
    # Here, because they need the extra.
    from search.meaning import closeness, vectors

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
            scale = closeness.scale_of(loaded)
            question = scale.question(words)
            allowed = None
            if not query.is_plain:
                allowed = configured.backend().keeping_to(query, sites, _MOST_PAGES_TO_CHOOSE_FROM)
            nearest = _uncrowded(partial(stored.nearest, question.vector, MOST_PASSAGES, sites, filters, allowed))
    except vectors.Damaged:
        vectors.ask_for_check()
        return unfinished
    is_following = consumers.is_subscribed(state.consumer) and consumers.is_caught_up(state.consumer)
    passages = [(passage, scale.closeness(question, passage.cosine)) for passage in nearest]
    meant = _weigh(passages, question.closeness_to_gibberish) if passages else Meant()
    return meant if is_following and state.scanned_to is None else replace(meant, notice=unfinished.notice)


def _uncrowded(nearest_but: Callable[[Sequence[int]], list[Near]]) -> list[Near]:
    """A long page can take most of the places. The other pages are then asked for once more."""
    nearest = nearest_but(())
    places = Counter(passage.page_id for passage in nearest)
    crowding = [page_id for page_id, taken in places.items() if taken > MOST_PASSAGES * _CROWDING_SHARE]
    if not crowding or len(nearest) < MOST_PASSAGES:
        return nearest
    theirs = [passage for passage in nearest if passage.page_id in crowding]
    return sorted([*theirs, *nearest_but(crowding)], key=lambda passage: -passage.cosine)


def _weigh(passages: Sequence[tuple[Near, float]], closeness_to_gibberish: float) -> Meant:
    """Each passage comes with its closeness, the closest first. A page is as close as its closest passage."""
    closeness: dict[int, float] = {}
    spans: dict[int, tuple[int, int]] = {}
    for passage, close in passages:
        closeness.setdefault(passage.page_id, close)
        spans.setdefault(passage.page_id, (passage.start, passage.end))
        if len(closeness) == MOST_SCORED:
            break
    # What was cut off gets nothing, so scores start from there.
    cut_off_at = max(close, 0)
    scores = {page_id: close - cut_off_at for page_id, close in closeness.items() if close > cut_off_at}
    best = max(closeness.values())
    least = max(LEAST_CLOSENESS, LEAST_SHARE_OF_THE_BEST * best, LEAST_SHARE_OF_GIBBERISH * closeness_to_gibberish)
    found = [page_id for page_id, close in closeness.items() if close >= least][:MOST_FOUND]
    return Meant(Meaning(scores, found), {page_id: spans[page_id] for page_id in found})
