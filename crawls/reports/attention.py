"""Which sites need a person. More sites take no more queries."""

from datetime import timedelta
from typing import NamedTuple

from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from crawls.database import chunks
from crawls.models import Crawl, Site
from crawls.web.why import Why
from crawls.wording import reasons

# Any old site has a few dead links.
_MANY_FAILED_SHARE = 0.1
_MANY_FAILED = 5
_OVERDUE = timedelta(minutes=30)


class Standing(NamedTuple):
    site: Site
    # Its last whole crawl.
    crawl: Crawl | None
    problem: str
    # The screen on which to see to it.
    link: str


def standings(sites: QuerySet[Site]) -> list[Standing]:
    crawls = Crawl.objects.filter(site__in=sites, deleting=False)
    last_whole = _last_of_each_site(crawls.filter(is_partial=False))
    last_look = _last_of_each_site(crawls.filter(is_new_only=True, finished_at__isnull=False))
    holders = _last_of_each_site(crawls.exclude(held=""))
    have_any = set(crawls.values_list("site", flat=True).distinct())
    found = []
    for site in sites:
        whole, look = last_whole.get(site.pk), last_look.get(site.pk)
        about: Site | Crawl = whole or site
        if holder := holders.get(site.pk):
            problem, about = _("Changes are held"), holder
        elif look and look.state == Crawl.State.FAILED and (whole is None or look.pk > whole.pk):
            problem, about = _("The last look for new pages failed"), look
        elif site.pk not in have_any:
            problem = _("Never crawled")
        else:
            problem = _problem_of(whole, site) if whole else ""
        found.append(Standing(site, whole, problem, about.get_absolute_url()))
    return found


def _last_of_each_site(crawls: QuerySet[Crawl]) -> dict[int, Crawl]:
    ids = [last for _site, last in crawls.values_list("site").annotate(Max("pk"))]
    light = Crawl.objects.defer("saved_options", "cookies", "walks")
    return {crawl.site_id: crawl for chunk in chunks(ids) for crawl in light.filter(pk__in=chunk)}


def _problem_of(crawl: Crawl, site: Site) -> str:
    if crawl.state == Crawl.State.FAILED:
        return _("The last crawl failed")
    if crawl.state == Crawl.State.PAUSED:
        return _("Its crawl is paused")
    if crawl.is_open:
        return ""
    if site.next_run_at and timezone.now() - site.next_run_at > _OVERDUE:
        return _("Its scheduled crawl is overdue")
    if crawl.failed >= max(_MANY_FAILED, _MANY_FAILED_SHARE * crawl.stored):
        return _("Many pages failed")
    has_missed_some = crawl.state == Crawl.State.FINISHED and reasons.codes_in(crawl.message) - {Why.PAGE_LIMIT.code}
    return _("The last crawl missed something") if crawl.message and has_missed_some else ""
