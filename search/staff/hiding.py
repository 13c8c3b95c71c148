"""Hiding an address from search, and showing it again, in all the sites that someone may search."""

from django.db import transaction

from crawls.changes import consumers
from crawls.engine import wake
from crawls.models import Page, SiteQuerySet
from search.models import HiddenPage


@transaction.atomic
def hide(site_id: int, key: int, url: str, sites: SiteQuerySet) -> HiddenPage:
    having = Page.objects.filter(site__in=sites, key=key).values_list("site", flat=True)
    for each in {site_id, *having}:
        _announce(HiddenPage.objects.get_or_create(site_id=each, page_key=key, defaults={"url": url})[0])
    return HiddenPage.objects.get(site=site_id, page_key=key)


@transaction.atomic
def show_again(hidden: HiddenPage, sites: SiteQuerySet) -> None:
    for each in list(HiddenPage.objects.filter(site__in=sites, page_key=hidden.page_key)):
        each.delete()
        _announce(each)


def _announce(hidden: HiddenPage) -> None:
    consumers.announce(Page.objects.filter(site=hidden.site_id, key=hidden.page_key).values_list("pk", flat=True))
    transaction.on_commit(wake.indexer)
