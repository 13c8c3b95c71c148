"""Why a URL is, or is not, among the results: the evidence, and the mend."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from crawls.models import Change, Crawl, Host, Page, Site, Visit
from crawls.options import DEFAULTS, Options
from crawls.web import urls
from crawls.web.net import robots
from crawls.web.outcomes import PAGES, NoPage, Outcome
from crawls.web.reasons import joined
from crawls.web.sandbox.pool import Limits
from crawls.web.scope import Scope
from crawls.wording import labels
from crawls.wording.advice import ADVICE
from search import retrieving
from search.backends import configured
from search.backends.base import Elsewhere
from search.models import HiddenPage
from search.query import cost, syntax

HIDDEN = "hidden"
_MOST_STEPS = 100


@dataclass
class Explanation:
    url: str
    outcome: str
    message: str
    site: Site | None = None
    page: Page | None = None
    # The links that led to it, from a start URL on.
    path: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    removal: Change | None = None

    @property
    def is_searchable(self) -> bool:
        return self.page is not None and self.outcome != HIDDEN

    def as_json(self) -> dict[str, Any]:
        known = {"url": self.url, "outcome": self.outcome, "message": self.message, "path": self.path}
        return known | {"site": self.site and self.site.name, "searchable": self.is_searchable, "lacks": self.lacks}


def explain(typed: str, sites: QuerySet[Site], words: str = "") -> Explanation:
    """Only these `sites` are looked at. Raises ValueError if it is no address."""
    url = urls.start_url(typed)
    known = _best_known(url, sites)
    if known is None:
        return Explanation(
            url, "no_site", _("No site that you may search covers this address. Crawl it as a new site.")
        )
    best = _in_site(*known)
    if best.page and best.is_searchable and words.strip():
        query = retrieving.read_query(words[: syntax.MAX_CHARS], [best.page.site_id])
        try:
            lacks = configured.backend().lacking(query, best.page.pk)
        except Elsewhere:
            lacks = None
        except cost.Refused as error:
            best.message = joined(best.message, str(error))
            return best
        best.lacks = lacks or []
        said = _("It lacks: %s.") % ", ".join(lacks) if lacks else _("It matches all of the query.")
        best.message = joined(best.message, _("It is not in the index yet.") if lacks is None else said)
    return best


def _best_known(url: str, sites: QuerySet[Site]) -> tuple[str, Site] | None:
    """The site that can tell most, and the URL under the scheme that it knows. More sites take no more queries."""
    candidates = _spellings_of(url)
    rows = list(sites.values_list("pk", "saved_options__ignore_param", "saved_options__scope", "start_urls"))
    key_of = cache(urls.request_key)
    # The spelling of the URL, by a site and the key that it would have there.
    spellings = {
        (site, key_of(spelling, frozenset(map(str.lower, ignored or ())))): spelling
        for site, ignored, _scope, _start_urls in rows
        for spelling in candidates
    }
    keys = {key for _site, key in spellings}
    pages = set(Page.objects.filter(site__in=sites, key__in=keys).values_list("site", "key"))
    crawls = _unpruned().filter(site__in=sites)
    visits = Visit.objects.filter(crawl__in=crawls, key__in=keys).order_by("crawl")
    outcomes = {(site, key): outcome for site, key, outcome in visits.values_list("crawl__site", "key", "outcome")}

    def answer(site: int, spelling: str) -> tuple[str, Site] | None:
        found = sites.filter(pk=site).first()
        return (spelling, found) if found else None

    telling = {place for place, outcome in outcomes.items() if outcome != Outcome.OUT_OF_SCOPE}
    for places in (pages, telling):
        for place, spelling in spellings.items():
            if place in places:
                return answer(place[0], spelling)

    moved_to: dict[int, list[str]] = defaultdict(list)
    for site, addresses in crawls.exclude(moved_to=[]).values_list("site", "moved_to"):
        moved_to[site] += addresses
    scopes = {site: _scope_near(url, kind, [*start_urls, *moved_to[site]]) for site, _ignored, kind, start_urls in rows}
    refused = {site for site, key in outcomes if spellings.get((site, key)) == url}
    for site, scope in scopes.items():
        if scope and site not in refused and url in scope:
            return answer(site, url)
    for place, spelling in spellings.items():
        scope = scopes[place[0]]
        if place in outcomes or (spelling == url and scope and scope.has_host(url)):
            return answer(place[0], spelling)
    return None


def _spellings_of(url: str) -> list[str]:
    """What someone who typed it may mean. In a folder, the names can be in GBK from any step on."""
    if urls.is_in_folder(url):
        steps = min(url.count("/"), _MOST_STEPS)
        return list(dict.fromkeys([url, *(urls.in_gbk(url, kept) for kept in range(steps))]))
    other_scheme = "http" if url.startswith("https") else "https"
    return [url, other_scheme + url[url.index(":") :]]


def _scope_near(url: str, kind: str | None, roots: Sequence[str]) -> Scope | None:
    """The part of a site's scope that could hold the URL. Building all of it, for each site, would be slow."""
    domain = ".".join(urls.host_and_port(url)[0].split(".")[-2:])
    near = [root for root in roots if domain in root or urls.is_local(root)]
    return Scope(kind or DEFAULTS.scope, near) if near else None


def _unpruned() -> QuerySet[Crawl]:
    return Crawl.objects.filter(deleting=False, pruning="")


def _in_site(url: str, site: Site) -> Explanation:
    options = Options.load(site.saved_options)
    key = urls.request_key(url, options.ignored_params)
    crawls = _unpruned().filter(site=site)
    visit = Visit.objects.filter(crawl__in=crawls, key=key).order_by("-crawl").first()
    page = site.pages.defer(*Page.BODIES).filter(key=key).first()
    found = Explanation(url, "no_site", "", site, page, _path(visit, options) if visit else [])
    moved_to = crawls.exclude(moved_to=[]).values_list("moved_to", flat=True)
    scope = Scope(options.scope, [*site.start_urls, *(moved for addresses in moved_to for moved in addresses)])
    if page and HiddenPage.objects.filter(site=site, page_key=key).exists():
        found.outcome, found.message = (
            HIDDEN,
            _("It is stored in %s, but staff have hidden it from search.") % site.name,
        )
    elif page:
        found.outcome, found.message = Outcome.STORED, _("It is stored in %s, and can be found.") % site.name
        if visit and visit.outcome and visit.outcome not in PAGES:
            found.message = joined(found.message, _("The last crawl left it as it was."), _evidence(visit))
        elif visit and visit.reason:
            found.message = joined(found.message, visit.reason)
        found.message = joined(found.message, *_about_scans(page))
    elif visit and visit.outcome in PAGES:
        found.outcome, found.message = "deleted", _("It was stored, and then deleted. Fetch it again to bring it back.")
    elif visit:
        found.outcome = visit.outcome or "queued"
        found.message = joined(_evidence(visit), str(ADVICE[visit.outcome]))
    elif scope.has_host(url) and url not in scope:
        found.outcome = Outcome.OUT_OF_SCOPE
        found.message = _("It is outside the start URL's folder.") + f" {ADVICE[Outcome.OUT_OF_SCOPE]}"
    elif url in scope and (nearest := _nearest_holder(url, crawls, options)):
        found.outcome = "not_linked"
        found.message = joined(
            _("The crawl did not find it in %s") % urls.readable(nearest.url), "—", _evidence(nearest)
        )
    elif url in scope:
        found.outcome, found.message = "not_linked", _not_linked(crawls.order_by("pk").last())
    if not page:
        removals = site.changes.filter(key=key, kind=Change.Kind.REMOVED, state=Change.State.APPLIED)
        found.removal = removals.defer("content").order_by("pk").last()
    return found


def _about_scans(page: Page) -> list[str]:
    scans = page.site.scans.filter(key__in=page.scans or ()).defer("text")
    waits = [_("Its scanned text is still being recognised.")] if page.awaits_scans else []
    return waits + list(dict.fromkeys(scan.problem for scan in scans if scan.problem))


def _nearest_holder(url: str, crawls: QuerySet[Crawl], options: Options) -> Visit | None:
    """The visit to the archive or the nearest folder that it would be in."""
    archive = urls.archive_of(url)
    steps = urls.target_of(archive).rstrip("/").split("/")[:_MOST_STEPS] if urls.is_in_folder(url) else []
    folders = [urls.origin_of(url) + "/".join(steps[:number]) + "/" for number in range(1, len(steps))]
    keys = [urls.request_key(each, options.ignored_params) for each in (archive, *folders)]
    visits = Visit.objects.filter(crawl__in=crawls, key__in=keys).exclude(outcome="")
    return max(visits, key=lambda visit: (len(visit.url), visit.crawl_id), default=None)


def _not_linked(crawl: Crawl | None) -> str:
    if crawl is None or crawl.is_open:
        return _("The site's crawl has not come across it yet.")
    said = _("Nothing that the crawl read links to it. Fetch it now, add it as a start URL, or try --sitemaps.")
    return f"{said} {_('A greater depth may also reach it.')}" if Outcome.TOO_DEEP in crawl.counts else said


def _evidence(visit: Visit) -> str:
    label = str(labels.OUTCOMES[visit.outcome])
    said: str = joined(f"{label}:", visit.reason) if visit.reason else label
    if visit.outcome == Outcome.TOO_DEEP:
        return joined(said, _("It would need depth %d.") % visit.depth)
    if visit.outcome == Outcome.ROBOTS:
        text = Host.objects.filter(name=urls.host_of(visit.url)).values_list("robots_txt", flat=True).first()
        # In a child, because a robots.txt can have tens of thousands of rules.
        with suppress(NoPage):
            user_agent = visit.crawl.saved_options.get("user_agent", "")
            if line := Limits(seconds=1).run_if_spare(robots.forbidding_line, text or "", visit.url, user_agent):
                said = _("Line %(number)d of robots.txt forbids it: “%(line)s”.") % {"number": line[0], "line": line[1]}
    return said


def _path(visit: Visit, options: Options) -> list[str]:
    path = [visit.url]
    step: Visit | None = visit
    while step and step.referrer and step.referrer not in path and len(path) < _MOST_STEPS:
        path.append(step.referrer)
        key = urls.request_key(step.referrer, options.ignored_params)
        step = Visit.objects.filter(crawl=visit.crawl_id, key=key).first()
    return path[::-1]
