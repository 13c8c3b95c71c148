"""Why a URL is, or is not, among the results: the evidence, and the mend."""

from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from crawls import labels
from crawls.mends import MENDS
from crawls.models import Change, Crawl, Host, Page, Site, Visit
from crawls.options import Options
from crawls.web import robots, urls
from crawls.web.outcomes import PAGES, Outcome
from crawls.web.scope import Scope
from search import index, store, syntax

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

    def as_json(self) -> dict[str, Any]:
        known = {"url": self.url, "outcome": self.outcome, "message": self.message, "path": self.path}
        return known | {"site": self.site and self.site.name, "searchable": bool(self.page), "lacks": self.lacks}


def explain(typed: str, sites: QuerySet[Site], words: str = "") -> Explanation:
    """Only these `sites` are looked at. Raises ValueError if it is no address."""
    url = urls.start_url(typed)
    other = ("http" if url.startswith("https") else "https") + url[url.index(":") :]
    candidates = (_in_site(each, site) for site in sites for each in (url, other))
    best = max(
        (each for each in candidates if each.url == url or each.page or each.path), key=_how_telling, default=None
    )
    if best is None or best.outcome == "no_site":
        return Explanation(
            url, "no_site", _("No site that you may search covers this address. Crawl it as a new site.")
        )
    if best.page and words.strip():
        query, pk = syntax.parse(words[: syntax.MAX_CHARS]), best.page.pk
        try:
            lacks = index.ask(lambda searcher: index.lacking(searcher, query, pk), None)[0]
        except store.Elsewhere:
            lacks = None
        best.lacks = lacks or []
        said = _("It lacks: %s.") % ", ".join(lacks) if lacks else _("It matches all of the query.")
        best.message += " " + (_("It is not in the index yet.") if lacks is None else said)
    return best


def _how_telling(found: Explanation) -> tuple[bool, int]:
    vague = ["no_site", Outcome.OUT_OF_SCOPE, "not_linked"]
    return bool(found.page), vague.index(found.outcome) if found.outcome in vague else len(vague)


def _in_site(url: str, site: Site) -> Explanation:
    options = Options.load(site.saved_options)
    key = urls.request_key(url, options.ignored_params)
    crawls = list(site.crawls.filter(deleting=False, pruning="").order_by("-pk")[:20])
    visit = Visit.objects.filter(crawl__in=crawls, key=key).order_by("-crawl").first()
    page = site.pages.defer(*Page.BODIES).filter(key=key).first()
    found = Explanation(url, "no_site", "", site, page, _path(visit, options) if visit else [])
    scope = Scope(options.scope, [*site.start_urls, *(moved for crawl in crawls for moved in crawl.moved_to)])
    if page:
        found.outcome, found.message = Outcome.STORED, _("It is stored in %s, and can be found.") % site.name
        if visit and visit.outcome and visit.outcome not in PAGES:
            found.message += " " + _("The last crawl left it as it was.") + f" {_evidence(visit)}"
    elif visit and visit.outcome in PAGES:
        found.outcome, found.message = "deleted", _("It was stored, and then deleted. Fetch it again to bring it back.")
    elif visit:
        found.outcome = visit.outcome or "queued"
        found.message = f"{_evidence(visit)} {MENDS[visit.outcome]}"
    elif scope.has_host(url) and url not in scope:
        found.outcome = Outcome.OUT_OF_SCOPE
        found.message = _("It is outside the start URL's folder.") + f" {MENDS[Outcome.OUT_OF_SCOPE]}"
    elif url in scope:
        found.outcome, found.message = "not_linked", _not_linked(crawls[0] if crawls else None)
    if not page:
        removals = site.changes.filter(key=key, kind=Change.Kind.REMOVED, state=Change.State.APPLIED)
        found.removal = removals.defer("content").order_by("pk").last()
    return found


def _not_linked(crawl: Crawl | None) -> str:
    if crawl is None or crawl.is_open:
        return _("The site's crawl has not come across it yet.")
    said = _("Nothing that the crawl read links to it. Fetch it now, add it as a start URL, or try --sitemaps.")
    return f"{said} {_('A greater depth may also reach it.')}" if Outcome.TOO_DEEP in crawl.counts else said


def _evidence(visit: Visit) -> str:
    said = f"{labels.OUTCOMES[visit.outcome]}: {visit.reason}".rstrip(": ")
    if visit.outcome == Outcome.TOO_DEEP:
        return f"{said} " + _("It would need depth %d.") % visit.depth
    if visit.outcome == Outcome.ROBOTS:
        text = Host.objects.filter(name=urls.host_of(visit.url)).values_list("robots_txt", flat=True).first()
        if line := robots.forbidding_line(text or "", visit.url):
            return _("Line %(number)d of robots.txt forbids it: “%(line)s”.") % {"number": line[0], "line": line[1]}
    return said


def _path(visit: Visit, options: Options) -> list[str]:
    path = [visit.url]
    step: Visit | None = visit
    while step and step.referrer and step.referrer not in path and len(path) < _MOST_STEPS:
        path.append(step.referrer)
        key = urls.request_key(step.referrer, options.ignored_params)
        step = Visit.objects.filter(crawl=visit.crawl_id, key=key).first()
    return path[::-1]
