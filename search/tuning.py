"""What staff have tuned, as searches need it. Each process keeps it until the next edit."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from crawls.models import Page
from search.models import Collection, Pin, Portal, SiteWeight, Synonyms
from search.query import syntax
from search.query.synonyms import Thesaurus
from search.query.syntax import Query

# Else each search that comes after an edit would load its own copy.
_loading = threading.Lock()


class Tab(NamedTuple):
    """A collection."""

    id: int
    name: str
    site_ids: frozenset[int]


class Tuning(NamedTuple):
    thesaurus: Thesaurus
    # By the plain form of a query, the keys of its pages.
    pins: dict[str, list[int]]
    site_weights: dict[int, float]
    tabs: list[Tab]

    def applied_to(self, query: Query, typed: str, sites: Sequence[int]) -> Query:
        weights = {site: weight for site, weight in self.site_weights.items() if site in sites}
        synonyms = self.thesaurus.synonyms_in(query)
        return replace(query, synonyms=synonyms, pinned=self._pinned(typed, sites), site_weights=weights)

    def _pinned(self, typed: str, sites: Sequence[int]) -> list[int]:
        """Of several sites that have a pinned address, the oldest that may be searched gives the page."""
        keys = self.pins.get(syntax.plain_form(typed)) if self.pins else None
        if not keys:
            return []
        ids = dict(Page.objects.filter(site__in=sites, key__in=keys).order_by("-site").values_list("key", "pk"))
        return [ids[key] for key in dict.fromkeys(keys) if key in ids]


def current() -> Tuning:
    edition = Portal.objects.filter(pk=1).values_list("edition", flat=True).first()
    with _loading:
        return _load(edition)


@lru_cache(maxsize=1)
def _thesaurus(groups: tuple[tuple[str, ...], ...]) -> Thesaurus:
    """It is slow to build, and most edits leave it as it is."""
    return Thesaurus(groups)


@lru_cache(maxsize=1)
def _load(edition: UUID | None) -> Tuning:
    pins = defaultdict(list)
    for typed, key in Pin.objects.order_by("pk").values_list("query", "page_key"):
        pins[syntax.plain_form(typed)].append(key)
    members = defaultdict(set)
    for collection_id, site_id in Collection.sites.through.objects.values_list("collection", "site"):
        members[collection_id].add(site_id)
    names = Collection.objects.order_by("position", "pk").values_list("pk", "name")
    return Tuning(
        thesaurus=_thesaurus(tuple(map(tuple, Synonyms.objects.order_by("pk").values_list("words", flat=True)))),
        pins=dict(pins),
        site_weights=dict(SiteWeight.objects.exclude(weight=1).values_list("site", "weight")),
        tabs=[Tab(pk, name, frozenset(members[pk])) for pk, name in names],
    )
