"""Checking the links that a whole crawl did not follow.

A crawl of its own does that, so that its failures are not counted as the site's.
"""

from itertools import islice

from django.db.models import QuerySet

from crawls.database import by_key
from crawls.models import Crawl, Visit
from crawls.storage.frontier import Frontier
from crawls.web import links, urls
from crawls.web.outcomes import Outcome
from crawls.web.trail import GUESSES, Kind, Trail

MOST_LINKS = 50_000
# What the site's options exclude, and what looks like a trap, may do harm when it is requested.
NOT_FOLLOWED = (Outcome.OUT_OF_SCOPE, Outcome.NOT_A_PAGE, Outcome.TOO_DEEP)

_ROWS_AT_ONCE = 500


def not_followed(crawl: Crawl) -> QuerySet[Visit]:
    return crawl.visits.filter(outcome__in=NOT_FOLLOWED, attempts=0, url__startswith="http")


def start(whole: Crawl) -> None:
    """The caller holds the site's lock. The next sweep wakes a worker."""
    rows = by_key(not_followed(whole), "url", "depth", "referrer", "trail", step=_ROWS_AT_ONCE)
    real = (row for row in rows if Trail.load(row["trail"]).kind not in GUESSES and not urls.member_of(row["url"]))
    wanted = {links.to_check(row["url"]).key: row for row in islice(real, MOST_LINKS)}
    if not wanted:
        return
    as_whole = {"site_key": whole.site_key, "saved_options": whole.saved_options, "moved_to": whole.moved_to}
    frontier = Frontier(whole.site.crawls.create(is_partial=True, checks_links_of=whole.pk, **as_whole))
    for key, row in wanted.items():
        frontier.add(key, row["url"], row["depth"], row["referrer"], Trail(kind=Kind.CHECK).dump())
    frontier.save()


def of(whole: Crawl) -> Crawl | None:
    return whole.site.crawls.filter(checks_links_of=whole.pk, deleting=False, pruning="").order_by("pk").last()
