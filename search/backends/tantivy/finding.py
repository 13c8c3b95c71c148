"""One search: its whole and partial matches, counted and put in their groups."""

import sys
from collections.abc import Sequence
from typing import Any

from tantivy import Occur, Query, Searcher

from search.backends import partial_matches
from search.backends.base import Group, Hit, Hits, Meaning
from search.backends.tantivy import filtering
from search.backends.tantivy.documents import PRIOR_SCALE
from search.backends.tantivy.matching import Matcher, all_of, any_of, count, has_value, with_ids
from search.backends.tantivy.ranking import Ranking
from search.query import cost, syntax
from search.query.filters import Filters


class Search:
    def __init__(
        self, searcher: Searcher, query: syntax.Query, sites: Sequence[int], meaning: Meaning | None = None
    ) -> None:
        self._searcher = searcher
        self._sites = sites
        self._meaning = meaning or Meaning()
        self._matcher = Matcher(searcher, query, sites)
        self._ranking = Ranking(self._matcher, self._meaning.closeness)
        self._pinned = with_ids(query.pinned) if query.pinned else None
        self._whole = any_of([self._matcher.whole(), self._pinned]) if self._pinned else self._matcher.whole()

    def best(self, most: int) -> list[int]:
        within = all_of(filtering.limits(self._sites, Filters()).values())
        found, _count = _top(self._searcher, all_of([self._whole, within]), self._ranking, 0, most)
        return _ids(self._searcher, found)

    def find(self, filters: Filters, by_date: bool, start: int, end: int, for_folding: bool, may_mix: bool) -> Hits:
        """As `Backend.find`. Unless it `may_mix`, every whole match comes before the partial ones."""
        limits = filtering.limits(self._sites, filters)
        within = all_of(limits.values())
        whole = all_of([self._whole, within])
        whole_count = count(self._searcher, whole)
        by_words = self._by_words(within, whole_count)
        partial_ids = by_words | self._by_meaning(within)
        partial = with_ids(partial_ids)
        facets = filtering.facets(self._searcher, any_of([whole, partial]), limits, self._matches_within)
        hits = Hits(whole_count + len(partial_ids), whole_count, facets=facets)
        if not hits.total:
            return hits
        hits.weights = self._matcher.weights
        groups = _Groups(self._searcher, None if by_date else self._ranking, hits.total, start, end)
        is_mixed = may_mix and not by_date and bool(partial_ids)
        if self._pinned:
            groups.add(Group.PINNED, all_of([self._pinned, within]))
            whole = all_of([whole], without=[self._pinned])
        in_article = self._matcher.in_article()
        own = all_of([whole, in_article]) if in_article else whole
        # A listing comes after the articles that it quotes, unless it is what was asked for.
        quoting = Query.empty_query() if by_date else all_of([has_value("listing", 1)], [self._matcher.in_headline()])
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
        for page_id, (group, score, address) in groups.found.items():
            fingerprint = self._searcher.doc(address)["fingerprint"][0] if for_folding else b""
            is_partial = page_id in partial_ids
            score = 0 if by_date else score / PRIOR_SCALE
            hits.by_id[page_id] = Hit(group, is_partial, score, fingerprint, is_partial and page_id not in by_words)
        hits.ids = list(hits.by_id)
        return hits

    def _matches_within(self, within: Query) -> Query:
        whole = all_of([self._whole, within])
        partial_ids = self._by_words(within, count(self._searcher, whole)) | self._by_meaning(within)
        return any_of([whole, with_ids(partial_ids)])

    def _by_meaning(self, within: Query) -> set[int]:
        if not (close := self._meaning.matches):
            return set()
        allowed = all_of([with_ids(close), self._matcher.exact_parts(), within], without=[self._whole])
        return set(_ids(self._searcher, _top(self._searcher, allowed, None, 0, len(close))[0]))

    def _by_words(self, within: Query, whole_count: int) -> set[int]:
        """The ids of the partial matches that are worth showing."""
        if not (most := self._matcher.most()):
            return set()
        return set(self._worth_showing(all_of([most, within], without=[self._whole]), whole_count))

    def _worth_showing(self, candidates: Query, whole_count: int) -> list[int]:
        cost.check_time()
        by_share = Query.boolean_query(
            [(Occur.Must, Query.const_score_query(candidates, 0)), (Occur.Should, self._matcher.share())]
        )
        found = self._searcher.search(by_share, partial_matches.MOST_COMPARED, count=False).hits
        shares = {page: share for page, (share, _address) in zip(_ids(self._searcher, found), found, strict=True)}
        chosen = partial_matches.choose(shares, sum(self._matcher.weights.values()), whole_count)
        if len(chosen) <= partial_matches.MOST:
            return chosen
        # Pages with as large a share may have been cut off, and one of those may be the best.
        pool = candidates if len(chosen) == partial_matches.MOST_COMPARED else with_ids(chosen)
        return _ids(self._searcher, _top(self._searcher, pool, self._ranking, 0, partial_matches.MOST)[0])


class _Groups:
    """Collects the matches from place `start` up to `end`, out of groups that follow one another."""

    def __init__(self, searcher: Searcher, ranking: Ranking | None, total: int, start: int, end: int) -> None:
        # By page id, the group, the score and the address in the index.
        self.found: dict[int, tuple[Group, float, Any]] = {}
        self.counted = 0
        self._searcher = searcher
        self._ranking = ranking
        self._total = total
        # Both are counted from the start of the next group.
        self._start = start
        self._end = min(end, total)

    def add(self, group: Group, matches: Query, most_listed: int = sys.maxsize) -> int:
        """Returns how many pages the group has. Only the first `most_listed` of them take up places."""
        if self.counted == self._total:
            return 0
        found, pages = _top(self._searcher, matches, self._ranking, self._start, min(self._end, most_listed))
        for page_id, (score, address) in zip(_ids(self._searcher, found), found, strict=True):
            self.found[page_id] = group, score, address
        self.counted += pages
        listed = min(pages, most_listed)
        self._start = max(0, self._start - listed)
        self._end = max(0, self._end - listed)
        return pages


def _top(searcher: Searcher, matches: Query, ranking: Ranking | None, start: int, end: int) -> tuple[list[Any], int]:
    """Some of Tantivy's hits, and how many pages match. With no ranking, the newest come first."""
    if end <= start:
        return [], count(searcher, matches)
    cost.check_time()
    result: Any
    if ranking:
        result = searcher.search(ranking.of(matches), end - start, offset=start, weight_by_field="prior")
    else:
        result = searcher.search(matches, end - start, offset=start, order_by_field="day")
    return result.hits, result.count


def _ids(searcher: Searcher, hits: list[Any]) -> list[int]:
    addresses = [address for _score, address in hits]
    return [int(pk or 0) for pk in searcher.fast_field_values("id", addresses)]
