"""A site's report."""

from itertools import islice

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from crawls.reports import crawl_report, site_report, tables
from crawls.views.access import for_crawlers, site_or_404

_CRAWLS_IN_THE_CHART = 30
_ROWS_SHOWN = 10


@for_crawlers
def report_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    site = site_or_404(request, pk)
    newest_first = list(site.crawls.filter(is_partial=False, deleting=False).order_by("-pk")[:_CRAWLS_IN_THE_CHART])
    if not newest_first:
        return render(request, "crawls/sites/report.html", {"site": site})
    crawl = newest_first[0]
    wanted = request.GET.get("table", "")
    if table := site_report.TABLES.get(wanted):
        return tables.download(wanted, request.GET.get("format", "csv"), list(table.columns), table.rows(crawl))
    shown = []
    for name, table in site_report.TABLES.items():
        rows = islice(table.rows(crawl), _ROWS_SHOWN)
        shown.append((name, table, [[row[column] for column in table.columns] for row in rows]))
    context = {
        "site": site,
        "crawl": crawl,
        "tables": shown,
        "outcomes": crawl_report.outcomes(crawl),
        "depths": crawl_report.depths(crawl),
        "history": newest_first[::-1],
        "most": max(each.stored for each in newest_first),
    }
    return render(request, "crawls/sites/report.html", context)
