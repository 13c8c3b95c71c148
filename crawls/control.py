"""Starting and steering crawls. Whoever calls `start` or `resume` then wakes a worker, or does the work."""

from django.db import transaction

from crawls.database import atomically
from crawls.engine import ending, following, walks
from crawls.engine.frontier import Frontier
from crawls.models import Crawl, Site
from crawls.options import Options
from crawls.web import ids
from crawls.web.outcomes import Outcome


def start(site: Site, restart: bool = False) -> tuple[Crawl, bool]:
    """The site's crawl, and whether it is new. An open crawl with the same options carries on."""
    return atomically(lambda: _start(site.pk, restart))


def _start(site_id: int, restart: bool) -> tuple[Crawl, bool]:
    # The lock keeps a site to one open crawl.
    site = Site.objects.select_for_update().get(pk=site_id)
    if earlier := site.crawls.filter(state__in=Crawl.OPEN).first():
        if not restart and earlier.saved_options == site.saved_options:
            resume(earlier)
            return earlier, False
        cancel(earlier, "A new crawl of the site took its place.")
    crawl = Crawl.objects.create(site=site, saved_options=site.saved_options)
    frontier = Frontier(crawl)
    options = Options.load(site.saved_options)
    following.seed(frontier, options, site.start_urls)
    crawl.walks = [walks.begin(url, options) for url in site.start_urls if ids.is_template(url)]
    walks.Walks(frontier, options).go_on()
    frontier.save()
    return crawl, True


def pause(crawl: Crawl) -> None:
    Crawl.objects.filter(pk=crawl.pk, state__in=Crawl.ACTIVE).update(state=Crawl.State.PAUSED)


def resume(crawl: Crawl) -> None:
    Crawl.objects.filter(pk=crawl.pk, state=Crawl.State.PAUSED).update(
        state=Crawl.State.QUEUED, message="", woken_at=None
    )


@transaction.atomic
def cancel(crawl: Crawl, message: str = "") -> None:
    crawl = Crawl.objects.select_for_update().get(pk=crawl.pk)
    if crawl.is_open:
        frontier = Frontier(crawl)
        frontier.end_all(list(crawl.lanes.values_list("pk", flat=True)), Outcome.CANCELLED, "The crawl was cancelled.")
        frontier.save()
        ending.close(crawl, Crawl.State.CANCELLED, message)
