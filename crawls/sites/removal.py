"""Deleting sites, crawls and what has grown old. The rows go in small transactions that block nobody."""

from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from crawls import control
from crawls.changes import applying
from crawls.database import count_deleted
from crawls.engine import wake
from crawls.models import Change, Crawl, Links, Page, RecordChange, ScanPart, Site, Visit
from crawls.models.reason_codes import reason_columns

_ROWS = 500


def delete_site(site: Site) -> None:
    # Its name, address and identity can be used again at once.
    given_up = {"name": f"Deleted {uuid4()}", "key": None, "uuid": uuid4()}
    Site.objects.filter(pk=site.pk).update(deleting=True, next_run_at=None, next_new_only_at=None, **given_up)
    for crawl in site.crawls.all():
        delete_crawl(crawl)
    wake.send("crawls.purge")


def delete_crawl(crawl: Crawl) -> None:
    """Its pages stay: they belong to the site."""
    control.cancel(crawl)
    # Nobody could answer for its held changes any more.
    for staged in (crawl.changes, crawl.record_changes):
        staged.filter(state__in=[Change.State.PENDING, Change.State.HELD]).delete()
    Crawl.objects.filter(pk=crawl.pk).update(deleting=True, **reason_columns("held", ""))


def _cutoff() -> datetime:
    return timezone.now() - timedelta(days=settings.WEBCRAWL_KEEP_DAYS)


def _old_changes() -> list[QuerySet[Any]]:
    return [model.objects.filter(state=Change.State.APPLIED, at__lt=_cutoff()) for model in (Change, RecordChange)]


def _spent_crawls() -> QuerySet[Crawl]:
    aged = Q(pruning=Crawl.PRUNED, finished_at__lt=_cutoff())
    return Crawl.objects.filter(Q(deleting=True) | Q(pruning=Crawl.PRUNING_DUE) | aged)


def is_pending() -> bool:
    waiting = (_spent_crawls(), Site.objects.filter(deleting=True), *_old_changes())
    return bool(applying.site_with_approved()) or any(rows.exists() for rows in waiting)


@transaction.atomic
def purge_some() -> bool:
    """Do one batch; false when nothing is left."""
    if applying.apply_some():
        return True
    if crawl := _spent_crawls().first():
        _purge_some_of_crawl(crawl)
    elif site := Site.objects.filter(deleting=True).first():
        _purge_some_of_site(site)
    else:
        return any(map(_delete_some, _old_changes()))
    return True


def _purge_some_of_crawl(crawl: Crawl) -> None:
    visit_ids = list(Visit.objects.filter(crawl=crawl).values_list("pk", flat=True)[:_ROWS])
    if visit_ids:
        Links.objects.filter(pk__in=visit_ids).delete()
        Visit.objects.filter(pk__in=visit_ids).delete()
    elif crawl.deleting or crawl.pruning == Crawl.PRUNED:
        for staged in (crawl.changes, crawl.record_changes):
            staged.filter(state__in=Change.UNAPPLIED).delete()
        crawl.delete()
    else:
        Crawl.objects.filter(pk=crawl.pk).update(pruning=Crawl.PRUNED)


def _purge_some_of_site(site: Site) -> None:
    page_ids = list(Page.objects.filter(site=site).values_list("pk", flat=True)[:_ROWS])
    the_rest = (site.records.all(), site.changes.all(), site.record_changes.all(), site.link_texts.all())
    scans = (ScanPart.objects.filter(scan__site=site), site.scans.all())
    if page_ids:
        applying.delete_pages(page_ids)
    elif not any(map(_delete_some, (*the_rest, *scans))):
        site.delete()


def _delete_some(rows: QuerySet[Any]) -> int:
    ids = list(rows.values_list("pk", flat=True)[:_ROWS])
    return count_deleted(rows.filter(pk__in=ids))
