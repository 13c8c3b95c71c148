"""What there is to say about a crawl, on its page and in the command's summary."""

from typing import NamedTuple

from django.conf import settings
from django.db.models import F
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from crawls.database import after
from crawls.models import Change, Crawl, Worker
from crawls.web import extras, urls
from crawls.web.browser import chromium
from crawls.web.outcomes import FAILURES, Outcome
from crawls.web.reasons import joined
from crawls.web.why import Why
from crawls.wording import labels, reasons

MOST_DEPTHS = 30
_LEFT_OUT = (
    Outcome.OUT_OF_SCOPE,
    Outcome.EXCLUDED,
    Outcome.TOO_DEEP,
    Outcome.TRAP,
    Outcome.NOT_A_PAGE,
    Outcome.PAGE_LIMIT,
)


class Count(NamedTuple):
    value: str
    label: str
    number: int
    is_failure: bool = False


def outcomes(crawl: Crawl) -> list[Count]:
    return [
        Count(outcome, str(label), crawl.counts[outcome], outcome in FAILURES)
        for outcome, label in labels.OUTCOMES.items()
        if outcome and outcome in crawl.counts
    ]


def charts(crawl: Crawl) -> dict[str, list[Count]]:
    """Links that were left out have a chart of their own, or they would dwarf the pages and the failures."""
    every = outcomes(crawl)
    return {
        "outcomes": [each for each in every if each.value not in _LEFT_OUT],
        "left_out": [each for each in every if each.value in _LEFT_OUT],
        "depths": depths(crawl),
    }


def depths(crawl: Crawl) -> list[Count]:
    return [Count(depth, depth, crawl.depths[depth]) for depth in sorted(crawl.depths, key=int)[:MOST_DEPTHS]]


def changes(crawl: Crawl) -> dict[str, int]:
    done = crawl.changes.filter(state__in=[Change.State.APPLIED, Change.State.APPROVED])
    return {
        "new": crawl.counts.get(Outcome.STORED, 0),
        "changed": done.filter(kind=Change.Kind.CHANGED).count(),
        "removed": done.filter(kind=Change.Kind.REMOVED).count(),
    }


def notes(crawl: Crawl) -> list[str]:
    """Whatever would surprise someone who looked only at the numbers."""
    said = [
        _("The start URL redirects to %(url)s, so the crawl goes on there.") % {"url": urls.readable(url)}
        for url in crawl.moved_to[:5]
    ]
    if crawl.checks_links_of:
        said.append(_("This crawl only checks links. The site's report lists those that are broken."))
    if crawl.is_new_only:
        said.append(_("This crawl looks only for new pages, and removes nothing."))
    if crawl.saved_options.get("ignore_robots"):
        said.append(_("This crawl ignores robots.txt."))
    if crawl.saved_options.get("insecure"):
        said.append(_("This crawl does not verify TLS certificates."))
    if crawl.rendered:
        said.append(_("Pages rendered in a browser: %s.") % f"{crawl.rendered:,}")
    if Outcome.PAGE_LIMIT in crawl.counts:
        said.append(_("The crawl stopped at its page limit."))
    if unseen := _records_not_seen(crawl):
        said.append(_("Records that this crawl did not see, and that stay as they were: %s.") % f"{unseen:,}")
    if crawl.pruning:
        said.append(_("This crawl is old, so only its counts are kept."))
    if crawl.is_open:
        slow_lanes = crawl.lanes.exclude(note="").annotate(host_name=F("host__name"))[:5]
        said += [joined(f"{lane.host_name}:", lane.note) for lane in slow_lanes]
        said += Worker.objects.alive().exclude(trouble="").values_list("trouble", flat=True)[:1]
    return said


class Mend(NamedTuple):
    """An option that would let the next crawl reach more."""

    option: str
    label: str

    @property
    def action(self) -> str:
        return self.option.replace("_", "-")


def mends(crawl: Crawl) -> list[Mend]:
    codes = reasons.codes_in(crawl.message)
    offered = []
    wants_browser = codes & {
        Why.LISTS_NEED_BROWSER.code,
        Why.SEEMS_BUILT_BY_SCRIPT.code,
        Why.TRY_SIGN_IN_BY_BROWSER.code,
    }
    if wants_browser and chromium.is_usable(settings.WEBCRAWL_BROWSER):
        offered.append(Mend("render_when_needed", _("Crawl again, with a browser when needed")))
    if Why.LISTS_NEED_DEPTH.code in codes:
        offered.append(Mend("whole_lists", _("Crawl again, and follow lists to their end")))
    if codes & {
        Why.ROBOTS_FORBID.code,
        Why.LINKS_FORBIDDEN.code,
        Why.ASKS_TO_KEEP_OUT.code,
        Why.START_PAGE_SAYS_NOFOLLOW.code,
    }:
        offered.append(Mend("ignore_robots", _("I run this site: crawl it again, and ignore robots.txt")))
    if Why.SCANS_NOT_READ.code in codes and extras.is_at_hand("rapidocr"):
        offered.append(Mend("ocr", _("Crawl again, and read the scans")))
    return offered


def _records_not_seen(crawl: Crawl) -> int:
    """Their pages failed, were not reached, or no longer give records or ids."""
    if crawl.state != Crawl.State.FINISHED or crawl.is_partial or crawl.held:
        return 0
    if crawl.site.record_changes.filter(state__in=Change.UNAPPLIED).exists():
        return 0
    return crawl.site.records.filter(last_seen__lt=crawl.created_at).count()


def is_unattended(crawl: Crawl) -> bool:
    """The crawl has work that could be done, and there is no worker to do it."""
    if crawl.state not in Crawl.ACTIVE or Worker.objects.alive().filter(crawls=True).exists():
        return False
    # The `crawl` command is no Celery worker, but it shows in the leases.
    is_leased = crawl.lanes.filter(host__lease_until__gt=after(-2)).exclude(host__holder="").exists()
    is_waiting_for_a_host = crawl.lanes.filter(ready_at__gt=Now()).exists()
    return not is_leased and not is_waiting_for_a_host
