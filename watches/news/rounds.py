"""One round for a site whose crawl has ended: all of its news is matched, and goes into reports in one transaction."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import islice

from django.db.models import Q
from django.utils import timezone, translation

from crawls.changes import consumers
from crawls.database import atomically, chunks
from crawls.models import Change, Crawl, Site, Template
from search.backends.base import Elsewhere
from search.query import cost
from watches.models import News, Report, Watch
from watches.news import collecting, of_crawls, sifting
from watches.news.matching import Matcher, NoIndex

_MARKERS = (News.Kind.ENDED, News.Kind.ACCEPTED)
_AGAIN_AFTER = timedelta(seconds=5)
# By then a damaged index has been found and given up. If a query still fails, it is the query's fault.
_PATIENCE_WITH_THE_INDEX = timedelta(minutes=10)


class _TakenByAnother(Exception):
    pass


def run_due() -> None:
    for site_id in set(News.objects.filter(due_at__lte=timezone.now()).values_list("site_id", flat=True).distinct()):
        site = Site.objects.live().filter(pk=site_id).first()
        if site is None:
            News.objects.filter(site_id=site_id).delete()
        elif until := _settled_until(site):
            try:
                _run(site, until)
            except (NoIndex, Elsewhere, _TakenByAnother):
                continue


def _settled_until(site: Site) -> datetime | None:
    """What came before this is final. None while changes are being applied, or articles found."""
    now = timezone.now()
    is_applying = any(each.filter(state=Change.State.APPROVED).exists() for each in (site.changes, site.record_changes))
    if is_applying or Template.objects.filter(site=site, is_due=True).exists():
        return None
    open_crawl = site.crawls.filter(state__in=Crawl.OPEN, checks_links_of=None).first()
    return open_crawl.began_at if open_crawl else now


def _run(site: Site, until: datetime) -> None:
    due = News.objects.filter(site_id=site.pk, due_at__isnull=False)
    if not due.filter(at__lte=until).exists():
        return
    watches = _watches_of(site)
    markers = list(due.filter(kind__in=_MARKERS, at__lte=until))
    has_searches = any(watch.query and not watch.record_kind for watch in watches)
    if has_searches and not consumers.index_has_reached(_last_announcement(markers)):
        raise NoIndex
    collecting.collect()
    for marker in markers:
        more = of_crawls.news_of(marker, watches)
        while batch := list(islice(more, 200)):
            News.objects.bulk_create(batch, ignore_conflicts=True)
    # A change is dated when it is applied, which may be after the next crawl has begun.
    is_final = Q(at__lte=until) | ~Q(kind__in=[News.Kind.NEW, News.Kind.CHANGED])
    noted = list(due.filter(is_final).exclude(kind__in=_MARKERS).order_by("at", "pk"))
    sifted = sifting.sift(site, noted) if watches else sifting.Sifted()
    is_overdue = any(timezone.now() - (each.due_at or until) > _PATIENCE_WITH_THE_INDEX for each in markers + noted)
    wanted = _match(Matcher(site, sifted.news, sifted.article_ids), watches, is_overdue) if sifted.news else {}
    atomically(partial(_finish, site, markers + noted, sifted, wanted))


def _watches_of(site: Site) -> list[Watch]:
    """Of those who may search it."""
    covering = Watch.objects.filter(Q(site=None) | Q(site=site), is_paused=False, owner__is_active=True)
    watches = list(covering.select_related("owner"))
    owners = {watch.owner for watch in watches}
    allowed = {owner for owner in owners if Site.objects.visible_to(owner).filter(pk=site.pk).exists()}
    return [watch for watch in watches if watch.owner in allowed]


def _last_announcement(markers: list[News]) -> int:
    """As of the first try, so that other sites' crawls cannot put the round off again and again."""
    newest = consumers.newest_row_id()
    for marker in markers:
        if "announced" not in marker.facts:
            marker.facts["announced"] = newest
            News.objects.filter(pk=marker.pk).update(facts=marker.facts)
    return max((int(marker.facts["announced"]) for marker in markers), default=newest)


def _match(matcher: Matcher, watches: Sequence[Watch], is_overdue: bool) -> dict[Watch, list[int]]:
    """The ids of the news that each watch wants."""
    wanted = {}
    for watch in watches:
        problem = ""
        try:
            with translation.override(watch.language):
                wanted[watch] = [news.pk for news in matcher.wanted_by(watch)]
        except cost.Refused as refusal:
            if not is_overdue and not isinstance(refusal, cost.TooCostly):
                raise NoIndex from refusal
            problem = str(refusal)
        if problem != watch.problem:
            Watch.objects.filter(pk=watch.pk).update(problem=problem)
    return {watch: ids for watch, ids in wanted.items() if ids}


def _finish(site: Site, taken: list[News], sifted: sifting.Sifted, wanted: dict[Watch, list[int]]) -> None:
    for chunk in chunks([news.pk for news in taken]):
        if News.objects.filter(pk__in=chunk, due_at__isnull=False).update(due_at=None) != len(chunk):
            raise _TakenByAnother
    for chunk in chunks([news.pk for news in sifted.waiting]):
        News.objects.filter(pk__in=chunk).update(due_at=timezone.now() + _AGAIN_AFTER)
    for chunk in chunks([news.pk for news in sifted.withdrawn]):
        News.objects.filter(pk__in=chunk).delete()
    for some in chunks(list(wanted), 100):
        _add_to_reports(site, {watch: wanted[watch] for watch in some})


def _add_to_reports(site: Site, wanted: dict[Watch, list[int]]) -> None:
    # The lock keeps a watch from being deleted meanwhile.
    watches = Watch.objects.select_for_update().filter(pk__in=[watch.pk for watch in wanted], is_paused=False)
    gathering = Report.objects.select_for_update().filter(watch__in=list(wanted), attempts=0, is_test=False)
    present = list(watches)
    reports = {report.watch_id: report for report in gathering}
    for watch in present:
        report = reports.get(watch.pk) or Report(watch=watch, due_at=watch.next_message_at())
        ids = wanted[watch]
        room = Report.MOST_LISTED - len(report.news_ids)
        report.news_ids += ids[:room]
        if beyond := len(ids[room:]):
            report.unlisted[str(site.pk)] = report.unlisted.get(str(site.pk), 0) + beyond
        report.size += len(ids)
        report.save()


def match_again(watch: Watch) -> None:
    """After an edit, a message that is still gathering keeps only what the watch wants now."""
    for report in watch.reports.filter(attempts=0, is_test=False):
        gathered = [news for ids in chunks(report.news_ids) for news in News.objects.filter(pk__in=ids)]
        kept = []
        for site in Site.objects.filter(pk__in={news.site_id for news in gathered}):
            of_site = [news for news in gathered if news.site_id == site.pk]
            pages = site.pages.filter(key__in=[news.subject for news in of_site if news.kind in News.OF_PAGES])
            matcher = Matcher(site, of_site, dict(pages.values_list("key", "pk")))
            try:
                kept += matcher.wanted_by(watch) if watch.site_id in (None, site.pk) else []
            except (NoIndex, Elsewhere, cost.Refused):
                kept += of_site
        # Unless it has just got more news, or is on its way.
        same = Report.objects.filter(pk=report.pk, attempts=0, is_being_sent=False, size=report.size)
        if not kept:
            same.delete()
        elif len(kept) < len(gathered):
            same.update(news_ids=sorted(news.pk for news in kept), unlisted={}, size=len(kept))
