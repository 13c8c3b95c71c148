"""Starting and steering crawls. Whoever calls `start` or `resume` then wakes a worker, or does the work."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from crawls.changes import applying, staging
from crawls.database import atomically, chunks
from crawls.models import Change, Crawl, Site, Visit
from crawls.models.reason_codes import reason_columns
from crawls.options import FETCHING, Options, schedules
from crawls.storage import ending, following, sifting, walks
from crawls.storage.frontier import Frontier
from crawls.web import ids, urls
from crawls.web.outcomes import FAILURES, Outcome
from crawls.web.scope import Scope
from crawls.web.trail import Trail, load_carried
from crawls.web.why import Why
from crawls.wording.labels import QUEUED

# Above any that a rule can have.
_PRIORITY_WHEN_ASKED_FOR = 1500
# The column with the next time, the option, and whether it looks only for new pages. A whole crawl goes first.
_SCHEDULES = (("next_run_at", "schedule", False), ("next_new_only_at", "new_only_schedule", True))


def start(site: Site, restart: bool = False, new_only: bool = False) -> tuple[Crawl, bool]:
    """The site's crawl, and whether it is new. An open crawl with the same options carries on.

    With `new_only`, it is still a whole crawl if none has finished yet, or if one is open.
    """
    return atomically(lambda: _start(site.pk, restart, new_only))


def _start(site_id: int, restart: bool, new_only: bool, is_scheduled: bool = False) -> tuple[Crawl, bool]:
    # The lock keeps a site to one open crawl.
    site = Site.objects.select_for_update().get(pk=site_id)
    earlier = site.crawls.filter(state__in=Crawl.OPEN).first()
    is_whole_open = earlier is not None and not earlier.is_partial
    new_only = new_only and not is_whole_open and sifting.last_whole_crawl(site) is not None
    if earlier:
        is_same_kind = earlier.is_new_only if new_only else is_whole_open
        if not restart and is_same_kind and earlier.saved_options == site.saved_options:
            resume(earlier)
            return earlier, False
        cancel(earlier, Why.REPLACED())
    if not new_only:
        # This crawl will find again whatever of it is still true.
        applying.settle(site, accept=False)
    kind = {"is_partial": new_only, "is_new_only": new_only, "is_scheduled": is_scheduled}
    crawl = Crawl.objects.create(site=site, site_key=site.key, saved_options=site.saved_options, **kind)
    frontier = Frontier(crawl)
    options = Options.load(site.saved_options)
    following.seed(frontier, options, site.start_urls)
    if new_only:
        sifting.seed_leftovers(frontier)
    templates = list(filter(ids.is_template, site.start_urls))
    walked = _latest_walks(site) if templates else []
    crawl.walks = [walks.begin(url, options, walked, new_only) for url in templates]
    walks.Walks(frontier, options).go_on()
    # A range of ids that has been walked to its end leaves nothing to fetch.
    ending.save(frontier, options)
    return crawl, True


def _latest_walks(site: Site) -> list[dict[str, Any]]:
    newest_first = site.crawls.filter(site_key=site.key).order_by("-pk").values_list("walks", flat=True)
    return next(filter(None, newest_first), [])


def start_due() -> None:
    """Start the scheduled crawls. A site that is being crawled stays due, and however late it is, it runs once."""
    now = timezone.now()
    # Checking links can take hours, so it makes way.
    being_crawled = Crawl.objects.filter(site=OuterRef("pk"), state__in=Crawl.OPEN, checks_links_of=None)
    for column, option, new_only in _SCHEDULES:
        due = Site.objects.filter(**{f"{column}__lte": now})
        for site in due.exclude(Exists(being_crawled)):
            with transaction.atomic():
                following_run = schedules.next_run(site.saved_options.get(option, ""), now)
                if due.filter(pk=site.pk).update(**{column: following_run}):
                    _start(site.pk, restart=False, new_only=new_only, is_scheduled=True)


@transaction.atomic
def fetch_now(site: Site, url: str) -> Crawl:
    """Fetch one page, in the site's open crawl or else in a small one. Raises ValueError if it is not the site's."""
    site = Site.objects.select_for_update().get(pk=site.pk)
    options = Options.load(site.saved_options)
    whole_crawls = site.crawls.filter(is_partial=False, site_key=site.key)
    moved = whole_crawls.order_by("pk").values_list("moved_to", flat=True).last() or []
    if url not in Scope(options.scope, [*site.start_urls, *moved]):
        raise ValueError(_("This address is outside the site's scope."))
    crawl = site.crawls.select_for_update().filter(state__in=Crawl.OPEN).first()
    if crawl and crawl.checks_links_of:
        cancel(crawl, Why.REPLACED())
        crawl = None
    crawl = crawl or site.crawls.create(
        site_key=site.key, saved_options=site.saved_options, is_partial=True, moved_to=moved
    )
    key = urls.request_key(url, options.ignored_params)
    depth, carried = site.pages.filter(key=key).values_list("depth", "carried").first() or (1, None)
    frontier = Frontier(crawl)
    frontier.load([key])
    visit = frontier.visits.get(key)
    trail = Trail.load(visit.trail if visit else None)._replace(unlinked=True)
    # What a rule of this crawl gave the visit stays.
    if trail.rule is None:
        trail = trail._replace(carried=trail.carried or load_carried(carried), priority=_PRIORITY_WHEN_ASKED_FOR)
    if visit:
        frontier.queue_again(visit, attempts=0, status=None, trail=trail.dump())
    else:
        frontier.add(key, url, depth, trail=trail.dump())
    frontier.save()
    return crawl


def can_retry(crawl: Crawl) -> bool:
    return _is_latest(crawl) and crawl.site_key == crawl.site.key


def _is_latest(crawl: Crawl) -> bool:
    in_the_way = Q(pk__gt=crawl.pk, is_partial=False) | Q(state__in=Crawl.OPEN, checks_links_of=None)
    return not (crawl.pruning or crawl.is_open) and not Crawl.objects.filter(in_the_way, site=crawl.site_id).exists()


@transaction.atomic
def retry_failures(crawl: Crawl) -> None:
    """Open the site's latest crawl again, for its failed visits and what they lead to. Raises ValueError."""
    site = Site.objects.select_for_update().get(pk=crawl.site_id)
    crawl = Crawl.objects.select_for_update().get(pk=crawl.pk)
    if not _is_latest(crawl):
        raise ValueError(_("Only the site's latest crawl can be tried again, and only while none is open."))
    if crawl.site_key != site.key:
        raise ValueError(_("The site has other start URLs now. Crawl it again instead."))
    if not crawl.failed or not crawl.finished_at:
        return
    for check in site.crawls.filter(state__in=Crawl.OPEN):
        cancel(check, Why.REPLACED())
    applying.reopen(crawl)
    crawl.saved_options = _with_present_fetching(crawl, site)
    crawl.retried_at = timezone.now()
    frontier = Frontier(crawl)
    _queue_again(frontier, crawl.visits.filter(outcome__in=FAILURES))
    for walk in crawl.walks:
        walks.reopen(walk)
    # The time in between was no part of the crawl.
    crawl.started_at = crawl.started_at and crawl.started_at + (timezone.now() - crawl.finished_at)
    crawl.state = Crawl.State.QUEUED
    crawl.message = ""
    crawl.finished_at = crawl.woken_at = None
    frontier.save()


def _queue_again(frontier: Frontier, visits: QuerySet[Visit]) -> None:
    """What these visits seemed to say is in doubt, so whatever the crawl staged for them is dropped."""
    of_pages, of_records = staging.unapplied(frontier.crawl.site_id)
    for pks in chunks(list(visits.values_list("pk", flat=True))):
        for visit in frontier.adopt(Visit.objects.filter(pk__in=pks)):
            frontier.queue_again(visit, attempts=0, status=None)
        of_pages.filter(crawl=frontier.crawl, key__in=frontier.visits).delete()
        of_records.filter(crawl=frontier.crawl, page_key__in=frontier.visits).delete()
        frontier.flush()
        frontier.visits.clear()


@transaction.atomic
def look_again(crawl: Crawl) -> None:
    """After an interruption, fetch again what would be removed or rewritten. The site may have recovered meanwhile."""
    site = Site.objects.only("pk").lock(crawl.site_id)
    locked = Crawl.objects.select_for_update().filter(pk=crawl.pk, state__in=Crawl.OPEN).first()
    if site is None or locked is None:
        return
    has_page = Exists(site.pages.filter(key=OuterRef("key")))
    has_records = Exists(site.records.filter(page_key=OuterRef("key")))
    answered = Q(status__isnull=False) | Q(outcome=Outcome.ROBOTS)
    seems_gone = staging.GONE & answered & ~Q(outcome__in=[Outcome.READ, Outcome.DUPLICATE]) & (has_page | has_records)
    staged = locked.changes.filter(state=Change.State.PENDING, key=OuterRef("key"))
    would_lose = Exists(staged.filter(Q(is_rewrite=True) | Q(kind=Change.Kind.REMOVED) | ~Q(gain=0)))
    frontier = Frontier(locked)
    _queue_again(frontier, locked.visits.exclude(outcome=QUEUED).filter(seems_gone | would_lose))
    frontier.save()


def pause(crawl: Crawl) -> None:
    Crawl.objects.filter(pk=crawl.pk, state__in=Crawl.ACTIVE).update(state=Crawl.State.PAUSED)


def resume(crawl: Crawl) -> None:
    look_again(crawl)
    options = _with_present_fetching(crawl, Site.objects.get(pk=crawl.site_id))
    Crawl.objects.filter(pk=crawl.pk, state=Crawl.State.PAUSED).update(
        state=Crawl.State.QUEUED, woken_at=None, saved_options=options, **reason_columns("message", "")
    )


def _with_present_fetching(crawl: Crawl, site: Site) -> dict[str, Any]:
    """Whoever raises a timeout and tries again expects it to count. What to fetch stays as the crawl began."""
    what = {name: value for name, value in crawl.saved_options.items() if name not in FETCHING}
    return what | {name: value for name, value in site.saved_options.items() if name in FETCHING}


def leave_address(site: Site) -> None:
    """The site has new start URLs, so what its crawls were doing at the old ones ends. The caller holds its lock."""
    for crawl in site.crawls.filter(state__in=Crawl.OPEN):
        cancel(crawl, Why.START_URLS_CHANGED())
    applying.settle(site, accept=False)


@transaction.atomic
def cancel(crawl: Crawl, message: str = "") -> None:
    Site.objects.only("pk").lock(crawl.site_id)
    crawl = Crawl.objects.select_for_update().get(pk=crawl.pk)
    if crawl.is_open:
        frontier = Frontier(crawl)
        frontier.end_all(list(crawl.lanes.values_list("pk", flat=True)), Outcome.CANCELLED, Why.CANCELLED())
        frontier.save()
        ending.close(crawl, Crawl.State.CANCELLED, message)


ACTIONS: dict[str, Callable[[Crawl], None]] = {
    "pause": pause,
    "resume": resume,
    "cancel": cancel,
    "retry": retry_failures,
}
