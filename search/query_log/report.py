"""What visitors looked for most, and where they were let down."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from crawls.models import Page, SiteQuerySet
from search.models import LoggedQuery, Opening

COLUMNS = ("query", "searches", "found_nothing", "nothing_opened", "opened")
# A page with only a part of the query counts as found if it was opened.
_FAILED = Q(has_found=False, was_opened=False)
_UNOPENED = Q(has_found=True, was_opened=False)
_MOST_DOWNLOADED = 100_000
_OPENED_PAGES_SHOWN = 3


class Table(NamedTuple):
    title: Any
    # The column that orders it.
    column: str


TABLES = {
    "nothing": Table(_("Found nothing, or only partial matches"), "found_nothing"),
    "unopened": Table(_("Nothing was opened"), "nothing_opened"),
    "frequent": Table(_("Most frequent"), "searches"),
}


class Day(NamedTuple):
    day: date
    searches: int
    found_nothing: int


class Report:
    def __init__(self, days: int) -> None:
        today = timezone.localdate(timezone=timezone.get_default_timezone())
        self._days = [today - timedelta(days=back) for back in reversed(range(days))]
        self._logged = LoggedQuery.objects.filter(day__gte=self._days[0])

    def by_day(self) -> list[Day]:
        rows = self._logged.values_list("day").annotate(Count("pk"), failed=Count("pk", _FAILED))
        known = {row[0]: Day(*row) for row in rows}
        return [known.get(day, Day(day, 0, 0)) for day in self._days]

    def rows(self, table: Table) -> QuerySet[Any]:
        grouped: QuerySet[Any] = self._logged.values("key").annotate(
            query=Min("text"),
            searches=Count("pk"),
            found_nothing=Count("pk", _FAILED),
            nothing_opened=Count("pk", _UNOPENED),
            opened=Count("pk", Q(was_opened=True)),
        )
        return grouped.filter(**{f"{table.column}__gt": 0}).order_by(f"-{table.column}", "key")

    def download(self, table: Table) -> Iterator[dict[str, Any]]:
        for row in self.rows(table)[:_MOST_DOWNLOADED]:
            yield {name: row[name] for name in COLUMNS}

    def opened_pages(self, keys: list[int], sites: SiteQuerySet) -> dict[int, list[tuple[Page, int]]]:
        """By a query's key, the pages of these sites that were opened most, each with how often."""
        openings = Opening.objects.filter(query__in=self._logged.filter(key__in=keys))
        counts: dict[int, Counter[int]] = {key: Counter() for key in keys}
        for key, page_id, times in openings.values_list("query__key", "page_id").annotate(Count("pk")):
            counts[key][page_id] = times
        most = {key: each.most_common(_OPENED_PAGES_SHOWN) for key, each in counts.items()}
        ids = {page_id for each in most.values() for page_id, _times in each}
        pages = Page.objects.filter(site__in=sites).only("url", "title", "headline").in_bulk(ids)
        return {key: [(pages[pk], times) for pk, times in each if pk in pages] for key, each in most.items()}
