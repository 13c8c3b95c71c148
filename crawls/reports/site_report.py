"""The tables of a site's report, from its last whole crawl."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from crawls.database import by_key
from crawls.models import Crawl, Site, Visit
from crawls.reports.broken_links import BrokenLinks
from crawls.reports.tables import Row
from crawls.web.outcomes import Outcome
from crawls.wording import reasons

_MOST_RANKED = 500


class Table(NamedTuple):
    title: Any
    columns: dict[str, Any]
    rows: Callable[[Crawl], Iterator[Row]]
    total: Callable[[Crawl], int] = lambda crawl: 0


def crawl_of(site: Site) -> Crawl | None:
    """The last whole one that finished. If none has, the last one says why."""
    whole = site.crawls.filter(is_partial=False, deleting=False).order_by("pk")
    return whole.filter(state=Crawl.State.FINISHED, site_key=site.key, pruning="").last() or whole.last()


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
    "broken": Table(
        _("Broken links"),
        _URL | {"problem": _("Problem"), "linked_from": _("Linked from"), "link_text": _("The link's text")},
        lambda crawl: BrokenLinks(crawl).rows(),
        lambda crawl: BrokenLinks(crawl).count(),
    ),
    "redirects": Table(
        _("Redirects"),
        _URL | {"status": _("Status"), "target": _("Leads to")},
        _with_targets(Outcome.REDIRECTED),
        lambda crawl: crawl.counts.get(Outcome.REDIRECTED, 0),
    ),
    "duplicates": Table(
        _("Duplicates"),
        _URL | {"target": _("Same as")},
        _with_targets(Outcome.DUPLICATE),
        lambda crawl: crawl.counts.get(Outcome.DUPLICATE, 0),
    ),
    "slowest": Table(
        _("Slowest pages"),
        _URL | {"milliseconds": _("Milliseconds")},
        _slowest,
        lambda crawl: crawl.visits.filter(milliseconds__gt=0)[:_MOST_RANKED].count(),
    ),
    "largest": Table(
        _("Largest pages"),
        _URL | {"size": _("Bytes of HTML and text")},
        _largest,
        lambda crawl: crawl.site.pages.all()[:_MOST_RANKED].count(),
    ),
}
