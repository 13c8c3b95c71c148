"""The end of a crawl: checking the pages that no link led to, and closing it."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from crawls.changes import applying, staging
from crawls.database import chunks
from crawls.models import Crawl, Page, Record, Site
from crawls.options import Options
from crawls.storage import archives, diagnosis, link_checks, records, unreached, walks
from crawls.storage.frontier import Frontier
from crawls.web import urls
from crawls.web.outcomes import FAILURES, GONE_STATUSES, Outcome
from crawls.web.reasons import joined
from crawls.web.scope import Scope
from crawls.web.trail import Carried, Trail, load_carried
from crawls.web.why import Why
from crawls.wording.labels import QUEUED

_CUT_SHORT = {Outcome.PAGE_LIMIT, Outcome.HOST_DOWN, Outcome.CANCELLED, Outcome.SIGN_IN_FAILED}
# A look for new pages that gets only these has reached its site.
_NOTHING_NEW = {Outcome.NO_SUCH_ID, Outcome.NOT_A_PAGE, Outcome.FOLDER, Outcome.SITEMAP}
_IDLE_LOOKS_KEPT = 10


def save(frontier: Frontier, options: Options) -> None:
    """Save the frontier, and close its crawl if no visit is open."""
    crawl = frontier.crawl
    frontier.save()
    while crawl.is_open and not crawl.queued and _add_last_visits(frontier, options):
        frontier.save()
    if crawl.queued or not crawl.is_open:
        return
    crawl.lanes.all().delete()
    stopped_at_limit = Outcome.PAGE_LIMIT in crawl.counts
    outage = walks.problem(crawl.walks)
    if crawl.checks_links_of:
        close(crawl, Crawl.State.FINISHED, "")
    elif outage and not stopped_at_limit:
        failure = crawl.visits.filter(outcome__in=FAILURES | {Outcome.ROBOTS}).order_by("pk").last()
        close(crawl, Crawl.State.FAILED, joined(outage, failure.reason if failure else ""))
    elif Outcome.SIGN_IN_FAILED in crawl.counts:
        close(crawl, Crawl.State.FAILED, crawl.message)
    elif _found_any(crawl):
        message = crawl.message or unreached.summary(crawl, options) or diagnosis.likely_cause(crawl, options)
        scans = unreached.scans(crawl)
        close(crawl, Crawl.State.FINISHED, joined(message, scans) if scans else message)
    else:
        message = joined(diagnosis.why_nothing(crawl), diagnosis.likely_cause(crawl, options), unreached.scans(crawl))
        close(crawl, Crawl.State.FAILED, message)


def _found_any(crawl: Crawl) -> bool:
    if crawl.is_new_only and (not crawl.counts or crawl.counts.keys() & _NOTHING_NEW):
        return True
    return bool(crawl.stored or crawl.counts.keys() & {Outcome.DUPLICATE, Outcome.READ})


def _has_seen_the_site(crawl: Crawl) -> bool:
    if crawl.is_partial or crawl.counts.keys() & _CUT_SHORT:
        return False
    if _found_any(crawl) or not crawl.failed:
        return True
    # Everything failed. Unless the server said that a page is gone, it may only have been unreachable.
    return crawl.visits.filter(status__in=GONE_STATUSES).exists()


def _add_last_visits(frontier: Frontier, options: Options) -> bool:
    return (
        _check_unlinked(frontier, options)
        or _check_unstored(frontier, options)
        or (_has_seen_the_site(frontier.crawl) and archives.end_missing_members(frontier, options))
        or _refetch_moved(frontier)
    )


def _check_unstored(frontier: Frontier, options: Options) -> bool:
    """As `_check_unlinked`, for the pages that gave records and are not stored. False if there are none."""
    crawl = frontier.crawl
    if not options.rules or not _has_seen_the_site(crawl):
        return False
    unvisited = crawl.site.records.filter(~Exists(crawl.visits.filter(key=OuterRef("page_key"))))
    unstored = unvisited.filter(~Exists(crawl.site.pages.filter(key=OuterRef("page_key"))))
    scope = Scope(options.scope, [*crawl.site.start_urls, *crawl.moved_to])
    carried_names = {field["name"] for rule in options.rules for field in rule.get("fields", ()) if field.get("carry")}
    one_of_each_page = dict(unstored.values_list("page_key", "pk")).values()
    has_added = False
    for chunk in chunks(list(one_of_each_page), 100):
        for key, url, values in Record.objects.filter(pk__in=chunk).values_list("page_key", "url", "values"):
            if url not in scope:
                frontier.add(key, url, 1, outcome=Outcome.OUT_OF_SCOPE, reason=Why.OUT_OF_SCOPE(scope=options.scope))
            # Its depth is not known, so it may only lie beyond this crawl's.
            elif Outcome.TOO_DEEP not in crawl.counts:
                carried = {name: Carried(value, distance=1) for name, value in values.items() if name in carried_names}
                frontier.add(key, url, options.depth or 1, trail=Trail(unlinked=True, carried=carried).dump())
            has_added |= key in frontier.visits
    return has_added


def _check_unlinked(frontier: Frontier, options: Options) -> bool:
    """Queue some of the site's pages that have no visit yet; false if there are none."""
    crawl = frontier.crawl
    if not _has_seen_the_site(crawl):
        return False
    pages = Page.objects.filter(site=crawl.site_id, pk__gt=crawl.checked_to, first_seen__lt=crawl.created_at)
    pages = pages.filter(~Exists(crawl.visits.filter(key=OuterRef("key")))).exclude(url__contains=urls.IN_ARCHIVE)
    if options.depth is not None:
        pages = pages.filter(depth__lte=options.depth)
    rows = list(pages.order_by("pk").values_list("pk", "key", "url", "depth", "carried")[:1000])
    scope = Scope(options.scope, [*crawl.site.start_urls, *crawl.moved_to])
    for pk, key, url, depth, carried in rows:
        crawl.checked_to = pk
        outcome, reason = (
            (QUEUED, "") if url in scope else (Outcome.OUT_OF_SCOPE, Why.OUT_OF_SCOPE(scope=options.scope))
        )
        trail = Trail(unlinked=True, carried=load_carried(carried))
        frontier.add(key, url, max(1, depth), trail=trail.dump(), outcome=outcome, reason=reason)
    return bool(rows)


def _refetch_moved(frontier: Frontier) -> bool:
    """A page that has moved is first seen as a duplicate of its old self, which is about to be removed."""
    crawl = frontier.crawl
    if Outcome.DUPLICATE not in crawl.counts or crawl.counts.keys() & _CUT_SHORT:
        return False
    duplicates = crawl.visits.filter(outcome=Outcome.DUPLICATE)
    gone = crawl.visits.filter(staging.GONE, key__in=duplicates.values("target")).values_list("key", flat=True)
    # `PageWriter` takes no page for a duplicate of one that is gone, so none is fetched a third time.
    keys = list(crawl.site.pages.filter(key__in=gone).values_list("key", flat=True)[:500])
    for visit in frontier.adopt(duplicates.filter(target__in=keys)):
        frontier.queue_again(visit)
    return bool(keys)


def close(crawl: Crawl, state: Crawl.State, message: str) -> None:
    records.fill(Frontier(crawl), crawl.waits.values_list("key", flat=True))
    is_cancelled = state == Crawl.State.CANCELLED
    is_complete = not is_cancelled and not crawl.counts.keys() & _CUT_SHORT
    applying.decide(crawl, is_complete, is_cancelled)
    crawl.state = state
    crawl.message = message
    crawl.finished_at = timezone.now()
    crawl.cookies = ""
    crawl.is_idle = crawl.is_new_only and not _has_brought_any(crawl)
    crawl.save()
    if state == Crawl.State.FINISHED and not crawl.is_partial:
        # A retry of the first crawl's failures is still the first crawl.
        is_first = Q(first_crawled_at=None) | Q(first_crawled_at__gte=crawl.created_at)
        Site.objects.filter(is_first, pk=crawl.site_id).update(first_crawled_at=crawl.finished_at)
        if crawl.saved_options.get("check_links"):
            link_checks.start(crawl)
    elif crawl.is_partial and not crawl.checks_links_of and not is_cancelled:
        link_checks.carry_on(crawl.site)
    _mark_old_crawls_for_pruning(crawl)
    if crawl.is_new_only:
        _drop_idle_looks(crawl)


def _mark_old_crawls_for_pruning(crawl: Crawl) -> None:
    whole = crawl.site.crawls.filter(is_partial=False).order_by("-pk").values_list("pk", flat=True)
    if newest_old := whole[settings.WEBCRAWL_KEEP_CRAWLS :].first():
        old = crawl.site.crawls.filter(pk__lte=newest_old, pruning="")
        # The site's report is of this one, however many have failed since.
        reported = whole.filter(state=Crawl.State.FINISHED).first()
        old.exclude(pk=reported or 0).update(pruning=Crawl.PRUNING_DUE)


def _has_brought_any(crawl: Crawl) -> bool:
    if Outcome.STORED in crawl.counts or crawl.changes.exists():
        return True
    site = crawl.site
    return (
        site.record_changes.filter(crawl=crawl).exists()
        or site.records.filter(first_seen__gte=crawl.created_at).exists()
    )


def _drop_idle_looks(crawl: Crawl) -> None:
    """A look for new pages every few minutes would else bury the crawls that found something."""
    looks = crawl.site.crawls.filter(is_new_only=True, deleting=False, pruning="")
    kept_since = timezone.now() - timedelta(days=settings.WEBCRAWL_KEEP_DAYS)
    looks.filter(finished_at__lt=kept_since, held="").update(pruning=Crawl.PRUNING_DUE)
    old_ids = list(looks.filter(is_idle=True).order_by("-pk").values_list("pk", flat=True)[_IDLE_LOOKS_KEPT:])
    Crawl.objects.filter(pk__in=old_ids).update(deleting=True)
