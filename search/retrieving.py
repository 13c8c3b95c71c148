"""From what was typed to the hits: reading the query, asking the back end, and trying a correction."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from search import result_folding, suggestions, tuning
from search.backends import configured
from search.backends.base import Elsewhere
from search.correcting import corrections
from search.correcting.corrections import Trust
from search.meaning import asking
from search.query import cost, questions, syntax
from search.query.filters import Filters

_MOST_NEAR_PAGES = 10
_FEW_WHOLE_MATCHES = 5


@dataclass(frozen=True)
class Request:
    """All of a search but its words."""

    sites: list[int]
    filters: Filters
    by_date: bool
    # The places of the first hit that is wanted, and of the one after the last.
    start: int
    end: int
    fold: bool
    prefix: bool


class Retrieved(NamedTuple):
    query: syntax.Query
    listed: result_folding.Listed
    meant: asking.Meant
    suggestion: str = ""
    # Whether these are the hits of the suggestion.
    is_corrected: bool = False


def read_query(typed: str, sites: list[int], prefix: bool = False) -> syntax.Query:
    query = syntax.parse(typed)
    with suppress(Elsewhere, cost.Refused):
        # If its syntax would lose the page that is called just so, as "tar -xzf" would, it has no syntax.
        called_so = [] if query.is_plain else suggestions.pages_called(typed, sites)
        if called_so and (not query.wanted or configured.backend().lacking(query, called_so[0])):
            query = syntax.as_words(typed)
    if prefix:
        query = syntax.with_last_word_unfinished(query, typed)
    return tuning.current().applied_to(questions.without_framing(query, typed), typed, sites)


def retrieve(typed: str, query: syntax.Query, request: Request, may_correct: bool) -> Retrieved:
    """Raises Elsewhere or Refused."""
    as_typed = _find(typed, query, request)
    if as_typed.listed.whole > _FEW_WHOLE_MATCHES or as_typed.listed.hits.is_incomplete:
        return as_typed
    if as_typed.listed.total and (query.pinned or (query.synonyms and as_typed.listed.whole)):
        # Staff know these words, even if no page has them.
        return as_typed
    if as_typed.listed.whole:
        likelier = corrections.likelier(typed, query, request.sites, suggestions.MOST_SECONDS)
        return as_typed._replace(suggestion=likelier)
    near_pages = _near_pages(as_typed, request)
    correction = corrections.of(typed, query, request.sites, suggestions.MOST_SECONDS, near_pages)
    if as_typed.meant.meaning.matches and correction.trust < Trust.IF_WHOLE:
        # The model knows the words, so they are spelt well.
        return as_typed
    if query.synonyms and not query.synonyms.keys() <= read_query(correction.text, request.sites).synonyms.keys():
        # It would change a word that staff know.
        return as_typed
    offered = as_typed._replace(suggestion=correction.text)
    has_matches = bool(as_typed.listed.total)
    least_trust = Trust.IF_WHOLE if has_matches else Trust.IF_NOTHING_MATCHES
    if not may_correct or correction.trust < least_trust:
        return offered
    try:
        corrected = _find(correction.text, read_query(correction.text, request.sites, request.prefix), request)
    except cost.Refused:
        return offered
    needs_a_whole_match = has_matches and correction.trust < Trust.ALWAYS
    is_better = corrected.listed.whole if needs_a_whole_match else corrected.listed.total
    return corrected._replace(suggestion=correction.text, is_corrected=True) if is_better else offered


def _find(typed: str, query: syntax.Query, request: Request) -> Retrieved:
    # A visitor cannot make the model's work any larger.
    with cost.not_counted():
        meant = asking.close_to(typed, query, request.sites, request.filters)
    backend = configured.backend()
    find = partial(backend.find, query, request.sites, request.filters, request.by_date, meaning=meant.meaning)
    if request.fold:
        listed = result_folding.fold(partial(find, for_folding=True), request.start, request.end)
    else:
        listed = result_folding.unfolded(find(request.start, request.end))
    return Retrieved(query, listed, meant)


def _near_pages(found: Retrieved, request: Request) -> list[int]:
    """The best partial matches. They are the same for every page of results, so that the correction is too."""
    if not found.listed.total or not any(term.is_run for term in found.query.terms):
        return []
    if request.start == 0 and request.end >= _MOST_NEAR_PAGES and not request.fold and not request.by_date:
        return found.listed.hits.ids[:_MOST_NEAR_PAGES]
    find = configured.backend().find
    return find(
        found.query, request.sites, request.filters, False, 0, _MOST_NEAR_PAGES, meaning=found.meant.meaning
    ).ids
