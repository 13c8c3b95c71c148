"""Deleting sites and crawls. They vanish at once, and their rows go in small transactions that block nobody."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from crawls import control, wake
from crawls.engine.pages import delete_pages
from crawls.models import Crawl, Links, Page, Site, Visit

_ROWS = 500


def delete_site(site: Site) -> None:
    Site.objects.filter(pk=site.pk).update(deleting=True, key=None)
    for crawl in site.crawls.all():
        delete_crawl(crawl)
    wake.send("crawls.purge")


def delete_crawl(crawl: Crawl) -> None:
    """Its pages stay: they belong to the site."""
    control.cancel(crawl)
    Crawl.objects.filter(pk=crawl.pk).update(deleting=True)


def is_pending() -> bool:
    return Site.objects.filter(deleting=True).exists() or Crawl.objects.filter(deleting=True).exists()


@transaction.atomic
def purge_some() -> bool:
    """Delete one batch of rows; false when none are left."""
    if crawl := Crawl.objects.filter(deleting=True).first():
        ids = list(Visit.objects.filter(crawl=crawl).values_list("pk", flat=True)[:_ROWS])
        Links.objects.filter(pk__in=ids).delete()
        Visit.objects.filter(pk__in=ids).delete()
        if not ids:
            crawl.delete()
    elif site := Site.objects.filter(deleting=True).first():
        ids = list(Page.objects.filter(site=site).values_list("pk", flat=True)[:_ROWS])
        delete_pages(ids)
        if not ids and not _delete_some(site.records.all()):
            site.delete()
    else:
        return False
    return True


def _delete_some(rows: QuerySet[Any]) -> int:
    return rows.filter(pk__in=list(rows.values_list("pk", flat=True)[:_ROWS])).delete()[0]
