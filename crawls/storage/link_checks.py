"""Checking the links that a whole crawl did not follow.

A crawl of its own does that, so that its failures are not counted as the site's.
"""

from itertools import islice

from django.db.models import Q, QuerySet

from crawls.database import by_key
from crawls.models import Crawl, Site, Visit
from crawls.storage.frontier import Frontier
from crawls.web import links, urls
from crawls.web.outcomes import Outcome
from crawls.web.trail import GUESSES, Kind, Trail
from crawls.web.why import Why
from crawls.wording import reasons

MOST_LINKS = 50_000
# What the site's options exclude, and what looks like a trap, may do harm when it is requested.
NOT_FOLLOWED = (Outcome.OUT_OF_SCOPE, Outcome.NOT_A_PAGE, Outcome.TOO_DEEP)

_ROWS_AT_ONCE = 500
_USUAL_DELAY = 0.5


def not_followed(crawl: Crawl) -> QuerySet[Visit]:
    return crawl.visits.filter(outcome__in=NOT_FOLLOWED, attempts=0, url__startswith="http")


def start(whole: Crawl) -> None:
    """The caller holds the site's lock. The next sweep wakes a worker."""
    rows = by_key(not_followed(whole), "url", "depth", "referrer", "trail", step=_ROWS_AT_ONCE)
    real = (row for row in rows if Trail.load(row["trail"]).kind not in GUESSES and not urls.member_of(row["url"]))
    wanted = {links.to_check(row["url"]).key: row for row in islice(real, MOST_LINKS)}
    if not wanted:
        return
    # What someone allows themselves on their own site does not hold for the hosts that it links to.
    options = {name: value for name, value in whole.saved_options.items() if name != "ignore_robots"}
    if options.get("delay", _USUAL_DELAY) < _USUAL_DELAY:
        del options["delay"]
    as_whole = {"site_key": whole.site_key, "saved_options": options, "moved_to": whole.moved_to}
    frontier = Frontier(whole.site.crawls.create(is_partial=True, checks_links_of=whole.pk, **as_whole))
    for key, row in wanted.items():
        frontier.add(key, row["url"], row["depth"], row["referrer"], Trail(kind=Kind.CHECK).dump())
    frontier.save()


def carry_on(site: Site) -> None:
    """Open a check again that had to make way for a small crawl. The caller holds the site's lock."""
    check = site.crawls.filter(Q(is_partial=False) | Q(checks_links_of__isnull=False)).order_by("pk").last()
    if not (check and check.checks_links_of and Why.REPLACED.code in reasons.codes_in(check.message)):
        return
    check.state, check.message, check.finished_at, check.woken_at = Crawl.State.QUEUED, "", None, None
    frontier = Frontier(check)
    for visit in frontier.adopt(check.visits.filter(outcome=Outcome.CANCELLED)):
        frontier.queue_again(visit)
    frontier.save()


def of(whole: Crawl) -> Crawl | None:
    return whole.site.crawls.filter(checks_links_of=whole.pk, deleting=False, pruning="").order_by("pk").last()
