"""Noticing that a crawl has ended, and saying why if it came to nothing."""

from django.utils import timezone

from crawls import labels
from crawls.engine import records, walks
from crawls.engine.frontier import Frontier
from crawls.models import Crawl
from crawls.web.outcomes import FAILURES, Outcome


def save(frontier: Frontier) -> None:
    """Save the frontier, and close its crawl if no visit is open."""
    crawl = frontier.crawl
    frontier.save()
    if crawl.queued or not crawl.is_open:
        return
    crawl.lanes.all().delete()
    found = crawl.stored or crawl.counts.get(Outcome.DUPLICATE) or crawl.counts.get(Outcome.READ)
    if outage := "" if Outcome.PAGE_LIMIT in crawl.counts else walks.problem(crawl.walks):
        failure = crawl.visits.filter(outcome__in=FAILURES | {Outcome.ROBOTS}).order_by("pk").last()
        close(crawl, Crawl.State.FAILED, f"{outage} {failure.reason if failure else ''}")
    elif found:
        close(crawl, Crawl.State.FINISHED, crawl.message)
    else:
        close(crawl, Crawl.State.FAILED, _why_nothing(crawl))


def close(crawl: Crawl, state: Crawl.State, message: str) -> None:
    records.fill(Frontier(crawl), crawl.waits.values_list("key", flat=True))
    crawl.state, crawl.message, crawl.finished_at, crawl.cookies = state, message, timezone.now(), ""
    crawl.save()


def _why_nothing(crawl: Crawl) -> str:
    visits = crawl.visits.order_by("depth", "pk")
    telling = visits.exclude(outcome__in=[Outcome.REDIRECTED, Outcome.SITEMAP])
    visit = (
        telling.filter(depth=0).first() or telling.filter(outcome__in=FAILURES).first() or telling.first() or visits[0]
    )
    return f"No page was stored. {visit.url} — {labels.OUTCOMES[visit.outcome]}: {visit.reason}"
