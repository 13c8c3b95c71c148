"""A site's report."""

from collections.abc import Iterator
from itertools import islice

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils import translation

from crawls.models import Crawl
from crawls.reports import crawl_report, site_report, tables
from crawls.reports.broken_links import BrokenLinks
from crawls.views.access import for_crawlers, site_or_404
from crawls.wording.reasons import worded

_CRAWLS_IN_THE_CHART = 30
_ROWS_SHOWN = 10


@for_crawlers
def report_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    site = site_or_404(request, pk)
    crawl = site_report.crawl_of(site)
    if crawl is None:
        return render(request, "crawls/sites/report.html", {"site": site})
    wanted = request.GET.get("table", "")
    if table := site_report.TABLES.get(wanted):
        rows = ({name: worded(value) for name, value in row.items()} for row in table.rows(crawl))
        return tables.download(wanted, request.GET.get("format", "csv"), list(table.columns), _in_this_language(rows))
    broken = BrokenLinks(crawl)
    shown = []
    for name, table in site_report.TABLES.items():
        every, total = (broken.rows(), broken.count()) if name == "broken" else (table.rows(crawl), table.total(crawl))
        cells = [
            [(label, row[column]) for column, label in table.columns.items()] for row in islice(every, _ROWS_SHOWN)
        ]
        shown.append((name, table, cells, total))
    whole = site.crawls.filter(is_partial=False, deleting=False).order_by("-pk")
    history = list(whole.filter(state=Crawl.State.FINISHED)[:_CRAWLS_IN_THE_CHART])[::-1]
    context = {
        "site": site,
        "crawl": crawl,
        "later": whole.filter(pk__gt=crawl.pk).first(),
        "tables": shown,
        "check": broken.check,
        "unchecked": broken.unchecked(),
        "history": history,
        "most": max((each.stored for each in history), default=0),
        **crawl_report.charts(crawl),
    }
    return render(request, "crawls/sites/report.html", context)


def _in_this_language(rows: Iterator[tables.Row]) -> Iterator[tables.Row]:
    """A download's rows are made after its request has ended, in another thread."""
    language = translation.get_language()

    def each_row() -> Iterator[tables.Row]:
        while True:
            with translation.override(language):
                row = next(rows, None)
            if row is None:
                return
            yield row

    return each_row()
