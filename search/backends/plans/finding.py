"""One search: its whole and partial matches, counted and put in their groups."""

import sys
from collections.abc import Sequence

from search.backends import partial_matches
from search.backends.base import Group, Hit, Hits, Meaning
from search.backends.plans import filtering, ordering
from search.backends.plans.conditions import (
    AnyOf,
    Condition,
    Scoring,
    Value,
    all_of,
    any_of,
    on_sites,
    with_ids,
)
from search.backends.plans.matching import Matcher
from search.backends.plans.ranking import Ranker
from search.backends.plans.snapshot import Found, Snapshot
from search.query import syntax
from search.query.filters import Filters

_MOST_BEST = 20


class Search:
    def __init__(
        self, index: Snapshot, query: syntax.Query, sites: Sequence[int], meaning: Meaning | None = None
    ) -> None:
        self._index = index
        self._sites = sites
        self._meaning = meaning or Meaning()
        self._matcher = Matcher(index, query, sites)
        self._scoring = Ranker(self._matcher, self._meaning.closeness).scoring
        self._pinned = with_ids(query.pinned) if query.pinned else None
        self._whole = any_of([self._matcher.whole(), self._pinned]) if self._pinned else self._matcher.whole()

    def best(self, most: int) -> list[int]:
        within = all_of(filtering.limits(self._sites, Filters()).values())
        return _ids(self._index, all_of([self._whole, within]), self._scoring, most)

    def find(self, filters: Filters, by_date: bool, start: int, end: int, for_folding: bool, may_mix: bool) -> Hits:
        """As `Backend.find`. Unless it `may_mix`, every whole match comes before the partial ones."""
        limits = filtering.limits(self._sites, filters)
        within = all_of(limits.values())
        whole = all_of([self._whole, within])
        whole_count = self._index.count(whole)
        by_words = self._by_words(within, whole_count)
        partial_ids = by_words | self._by_meaning(within)
        partial = with_ids(partial_ids)
        facets = filtering.facets(self._index, any_of([whole, partial]), limits, self._matches_within)
        hits = Hits(whole_count + len(partial_ids), whole_count, facets=facets)
        if not hits.total:
            return hits
        hits.weights = self._matcher.weights
        groups = _Groups(self._index, "day" if by_date else self._scoring, hits.total, start, end, for_folding)
        is_mixed = may_mix and not by_date and bool(partial_ids)
        if self._pinned:
            groups.add(Group.PINNED, all_of([self._pinned, within]))
            whole = all_of([whole], without=[self._pinned])
        in_article = self._matcher.in_article()
        own = all_of([whole, in_article]) if in_article else whole
        # A listing comes after the articles that it quotes, unless it is what was asked for.
        quoting = AnyOf([]) if by_date else all_of([Value("listing", 1)], [self._matcher.in_headline()])
        best = all_of([own], without=[quoting])
        groups.add(Group.BEST, any_of([best, partial]) if is_mixed else best)
        if whole_count:
            groups.add(Group.QUOTING, all_of([own, quoting]))
        if whole_count and in_article:
            # Where no article matches, one page stands for the rest.
            own_count = groups.counted - (len(partial_ids) if is_mixed else 0)
            most_listed = (0 if own_count else 1) if for_folding else whole_count
            hits.outside_article = groups.add(Group.OUTSIDE_ARTICLE, all_of([whole], [in_article]), most_listed)
        if not is_mixed:
            groups.add(Group.PARTIAL, partial)
        for group, (page_id, score, fingerprint) in groups.found:
            is_partial = page_id in partial_ids
            hits.by_id[page_id] = Hit(group, is_partial, score, fingerprint, is_partial and page_id not in by_words)
        hits.ids = list(hits.by_id)
        return hits

    def _matches_within(self, within: Condition) -> Condition:
        whole = all_of([self._whole, within])
        partial_ids = self._by_words(within, self._index.count(whole)) | self._by_meaning(within)
        return any_of([whole, with_ids(partial_ids)])

    def _by_meaning(self, within: Condition) -> set[int]:
        if not (close := self._meaning.matches):
            return set()
        allowed = all_of([with_ids(close), self._matcher.exact_parts(), within], without=[self._whole])
        return set(_ids(self._index, allowed, "day", len(close)))

    def _by_words(self, within: Condition, whole_count: int) -> set[int]:
        """The ids of the partial matches that are worth showing."""
        if whole_count >= ordering.VERY_MANY or not (most := self._matcher.most()):
            return set()
        return set(self._worth_showing(all_of([most, within], without=[self._whole]), whole_count))

    def _worth_showing(self, candidates: Condition, whole_count: int) -> list[int]:
        found, _count = self._index.top(candidates, self._matcher.share(), 0, partial_matches.MOST_COMPARED)
        shares = {each.page_id: each.score for each in found}
        chosen = partial_matches.choose(shares, sum(self._matcher.weights.values()), whole_count)
        if len(chosen) <= partial_matches.MOST:
            return chosen
        # Pages with as large a share may have been cut off, and one of those may be the best.
        pool = candidates if len(chosen) == partial_matches.MOST_COMPARED else with_ids(chosen)
        return _ids(self._index, pool, self._scoring, partial_matches.MOST)


class _Groups:
    """Collects the matches from place `start` up to `end`, out of groups that follow one another."""

    def __init__(
        self, index: Snapshot, order: Scoring | str, total: int, start: int, end: int, for_folding: bool
    ) -> None:
        self.found: list[tuple[Group, Found]] = []
        self.counted = 0
        self._index = index
        self._order = order
        self._for_folding = for_folding
        self._total = total
        # Both are counted from the start of the next group.
        self._start = start
        self._end = min(end, total)

    def add(self, group: Group, matches: Condition, most_listed: int = sys.maxsize) -> int:
        """Returns how many pages the group has. Only the first `most_listed` of them take up places."""
        if self.counted == self._total:
            return 0
        found, pages = self._top(matches, min(self._end, most_listed))
        self.found += ((group, each) for each in found)
        self.counted += pages
        listed = min(pages, most_listed)
        self._start = max(0, self._start - listed)
        self._end = max(0, self._end - listed)
        return pages

    def _top(self, matches: Condition, end: int) -> tuple[list[Found], int]:
        if isinstance(self._order, Scoring) and self._total >= ordering.VERY_MANY:
            return ordering.top_of_very_many(self._index, matches, self._order, self._start, end, self._for_folding)
        return self._index.top(matches, self._order, self._start, end, self._for_folding)


def _ids(index: Snapshot, matches: Condition, order: Scoring | str, most: int) -> list[int]:
    found, _count = index.top(matches, order, 0, most)
    return [each.page_id for each in found]


def best(index: Snapshot, query: syntax.Query, sites: Sequence[int]) -> list[int]:
    return Search(index, query, sites).best(_MOST_BEST)


def keeping_to(index: Snapshot, query: syntax.Query, sites: Sequence[int], most: int) -> list[int] | None:
    found, count = index.top(all_of([Matcher(index, query).exact_parts(), on_sites(sites)]), "id", 0, most)
    return [each.page_id for each in found] if count <= most else None


def lacking(index: Snapshot, query: syntax.Query, page: int) -> list[str] | None:
    """The parts of the query that the page fails; None if the index does not have the page."""
    matcher = Matcher(index, query)
    itself = Value("id", page)

    def passes(matches: Condition) -> bool:
        return bool(index.count(all_of([itself, matches])))

    if not passes(itself):
        return None
    lacked = [choice for choice in query.wanted if not passes(any_of(map(matcher.term, choice)))]
    excluding = [term for term in query.unwanted if passes(matcher.excluded_by(term))]
    return [" OR ".join(term.typed for term in choice) for choice in lacked] + [f"-{term.typed}" for term in excluding]
