"""How long an open crawl will take, and what it is waiting for."""

from typing import NamedTuple

from django.db.models import Min
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext as _

from crawls.engine import pacing
from crawls.models import Crawl, Visit
from crawls.options import Options
from crawls.web.outcomes import FAILURES, PAGES, Outcome

# Before this, the rate says little.
_LEAST_SECONDS = 3
_REQUESTED = {
    *PAGES,
    *FAILURES,
    Outcome.REDIRECTED,
    Outcome.DUPLICATE,
    Outcome.READ,
    Outcome.CHECKED,
    Outcome.NO_SUCH_ID,
}


class TimeLeft(NamedTuple):
    seconds: float
    # If not, more links may turn up, and it is the least that the crawl will take.
    is_estimate: bool


def time_left(crawl: Crawl) -> TimeLeft | None:
    done = _requests(crawl)
    if crawl.state != Crawl.State.RUNNING or crawl.seconds < _LEAST_SECONDS or not done:
        return None
    whole = crawl.site.crawls.filter(
        pk__lt=crawl.pk, is_partial=False, state=Crawl.State.FINISHED, site_key=crawl.site_key
    )
    before = None if crawl.is_partial else whole.order_by("pk").last()
    expected = _requests(before) - done if before and before.saved_options == crawl.saved_options else 0
    left = max(crawl.queued, expected)
    room = crawl.saved_options.get("max_pages", left + crawl.stored + 1) - crawl.stored
    is_estimate = expected > 0 or room <= left or crawl.checks_links_of is not None
    return TimeLeft(min(left, room) * crawl.seconds / done, is_estimate)


def _requests(crawl: Crawl) -> int:
    return sum(crawl.counts.get(outcome, 0) for outcome in _REQUESTED)


def waiting_for(crawl: Crawl) -> list[str]:
    """Besides the notes of its lanes, which tell of robots.txt and of hosts that fail."""
    if crawl.state == Crawl.State.PAUSED:
        return [_("It waits for someone to resume it.")]
    if not crawl.is_open:
        return []
    lanes = list(crawl.lanes.select_related("host")[:20])
    said = []
    rivals = Crawl.objects.filter(state=Crawl.State.RUNNING, lanes__host__in=[lane.host for lane in lanes])
    if rivals.exclude(pk=crawl.pk).exists():
        said.append(_("It takes turns with another crawl of the same host."))
    elif crawl.state == Crawl.State.QUEUED:
        said.append(_("It waits for a worker to take it up."))
    retries = Visit.objects.filter(lane__in=lanes, retry_at__gt=Now()) if crawl.queued < 1000 else Visit.objects.none()
    if next_try := retries.aggregate(first=Min("retry_at"))["first"]:
        seconds = max(1, round((next_try - timezone.now()).total_seconds()))
        said.append(
            _("Failed requests that will be tried again: %(count)d, the first in %(seconds)d s.")
            % {"count": retries.count(), "seconds": seconds}
        )
    delay = Options.load(crawl.saved_options).delay
    is_paced_by_default = delay is None and len(lanes) == 1 and 0.8 < crawl.rate * pacing.PUBLIC_DELAY < 1.1
    if (delay or is_paced_by_default) and crawl.state == Crawl.State.RUNNING:
        said.append(
            _("It leaves %g s between requests to a host, so as not to strain it.") % (delay or pacing.PUBLIC_DELAY)
        )
    return said
