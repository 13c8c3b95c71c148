"""Keeping every depth the least there is. Each visit's links are stored, so a shorter path needs no new request."""

from collections.abc import Iterator, Sequence

from crawls.database import STATEMENT_BYTES, chunks, upsert_options
from crawls.models import Links, Page, Visit
from crawls.storage.frontier import Frontier
from crawls.web.links import Link
from crawls.web.outcomes import PAGES, Outcome


class Depths:
    """For one transaction."""

    def __init__(self, frontier: Frontier, limit: int | None, known: dict[int, int]) -> None:
        """`known` has, for some keys that have a visit, a depth that it had. Depths only ever fall."""
        self._frontier = frontier
        self._limit = limit
        self._known = known
        self._new_links: dict[int, Links] = {}
        self._lowered: list[Visit] = []

    def is_too_deep(self, depth: int) -> bool:
        return self._limit is not None and depth > self._limit

    def note_links(self, visit: Visit, deeper: Sequence[Link], level: Sequence[Link]) -> None:
        """The `level` links cost no depth."""
        if deeper or level:
            self._new_links[visit.key] = Links(
                visit_id=visit.pk,
                deeper=Links.pack([link.key for link in deeper]),
                level=Links.pack([link.key for link in level]),
            )

    def lower(self, visit: Visit, depth: int, parent: Visit) -> None:
        if depth >= visit.depth:
            return
        self._frontier.change(visit, depth=depth, referrer=parent.url)
        if visit.outcome == Outcome.TOO_DEEP and not self.is_too_deep(depth):
            self._frontier.queue_again(visit)
        elif visit.attempts or visit.outcome == Outcome.SITEMAP:
            self._lowered.append(visit)

    def save(self) -> None:
        """Pass the lowered depths on, one generation at a time, and store the new links."""
        while self._lowered:
            parents = list({visit.key: visit for visit in self._lowered}.values())
            self._lowered = []
            for chunk in chunks(parents, 100):
                self._pass_on(chunk)
                self._update_pages(chunk)
        rows = list(self._new_links.values())
        largest = max((len(row.deeper) + len(row.level) for row in rows), default=0)
        at_once = max(1, STATEMENT_BYTES // (largest + 100))
        Links.objects.bulk_create(rows, batch_size=at_once, **upsert_options(["visit"], ["deeper", "level"]))

    def _pass_on(self, parents: Sequence[Visit]) -> None:
        frontier = self._frontier
        paths = list(self._maybe_shorter_paths(parents))
        frontier.load(key for _parent, key, _depth in paths)
        for parent, key, depth in paths:
            if key in frontier.visits:
                self.lower(frontier.visits[key], depth, parent)

    def _maybe_shorter_paths(self, parents: Sequence[Visit]) -> Iterator[tuple[Visit, int, int]]:
        """A parent, the key of one of its links, and the depth that the link gives."""
        stored = Links.objects.in_bulk([parent.pk for parent in parents])
        for parent in parents:
            row = self._new_links.get(parent.key) or stored.get(parent.pk)
            if row is None:
                continue
            for packed, depth in ((row.level, parent.depth), (row.deeper, parent.depth + 1)):
                for key in Links.unpack(packed):
                    if key not in self._known or self._known[key] > depth:
                        yield parent, key, depth

    def _update_pages(self, visits: Sequence[Visit]) -> None:
        for depth in {visit.depth for visit in visits}:
            keys = [visit.key for visit in visits if visit.depth == depth and visit.outcome in PAGES]
            Page.objects.filter(site=self._frontier.crawl.site_id, key__in=keys).update(depth=depth)
