"""The tables of a site's report, from its latest whole crawl."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from crawls.database import by_key
from crawls.models import Crawl, Links, Visit
from crawls.reports.tables import Row
from crawls.web.outcomes import FAILURES, Outcome
from crawls.wording import labels, reasons

_MOST_RANKED = 500


class Table(NamedTuple):
    title: Any
    columns: dict[str, Any]
    rows: Callable[[Crawl], Iterator[Row]]


def _broken(crawl: Crawl) -> Iterator[Row]:
    """One row for each page that holds a broken link."""
    failed = {visit.key: visit for visit in crawl.visits.filter(outcome__in=FAILURES).order_by("pk")}
    if not failed:
        return
    holders = defaultdict(list)
    for row in by_key(Links.objects.filter(visit__crawl=crawl), "visit__url", "deeper", "level", step=1000):
        linked = Links.unpack(row["deeper"]) + Links.unpack(row["level"])
        for key in failed.keys() & linked:
            holders[key].append(row["visit__url"])
    for key, visit in failed.items():
        problem = visit.reason or str(labels.OUTCOMES[visit.outcome])
        for holder in holders[key] or [visit.referrer]:
            yield {"url": visit.url, "problem": problem, "linked_from": holder}


def _with_targets(outcome: Outcome) -> Callable[[Crawl], Iterator[Row]]:
    def rows(crawl: Crawl) -> Iterator[Row]:
        visits = Visit.objects.filter(crawl=crawl, outcome=outcome)
        for row in by_key(visits, "url", "status", "reason", "reason_code"):
            visit = Visit(**row)
            yield {"url": visit.url, "status": visit.status, "target": reasons.url_in(visit.reason)}

    return rows


def _slowest(crawl: Crawl) -> Iterator[Row]:
    visits = crawl.visits.filter(milliseconds__gt=0).order_by("-milliseconds")
    yield from map(dict, visits.values("url", "milliseconds")[:_MOST_RANKED])


def _largest(crawl: Crawl) -> Iterator[Row]:
    pages = crawl.site.pages.order_by("-size")
    yield from map(dict, pages.values("url", "size")[:_MOST_RANKED])


_URL = {"url": _("URL")}
TABLES = {
    "broken": Table(_("Broken links"), _URL | {"problem": _("Problem"), "linked_from": _("Linked from")}, _broken),
    "redirects": Table(
        _("Redirects"), _URL | {"status": _("Status"), "target": _("Leads to")}, _with_targets(Outcome.REDIRECTED)
    ),
    "duplicates": Table(_("Duplicates"), _URL | {"target": _("Same as")}, _with_targets(Outcome.DUPLICATE)),
    "slowest": Table(_("Slowest pages"), _URL | {"milliseconds": _("Milliseconds")}, _slowest),
    "largest": Table(_("Largest pages"), _URL | {"size": _("Bytes of HTML and text")}, _largest),
}
