"""Finding the site that knows an address, and the spelling under which it does."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from django.db.models import QuerySet

from crawls.models import Crawl, Page, Site, Visit
from crawls.options import DEFAULTS
from crawls.web import urls
from crawls.web.outcomes import Outcome
from crawls.web.scope import Scope

_MOST_STEPS = 100


def best_known(url: str, sites: QuerySet[Site]) -> tuple[str, Site] | None:
    """The site that can tell most, and the URL under the scheme that it knows. More sites take no more queries."""
    candidates = _spellings_of(url)
    rows = list(sites.values_list("pk", "saved_options__ignore_param", "saved_options__scope", "start_urls"))
    key_of = cache(urls.request_key)
    # The spelling of the URL, by a site and the key that it would have there.
    spellings = {
        (site, key_of(spelling, frozenset(map(str.lower, ignored or ())))): spelling
        for spelling in reversed(candidates)
        for site, ignored, _scope, _start_urls in rows
    }
    # What was typed comes first, and then the oldest site.
    spellings = dict(sorted(spellings.items(), key=lambda each: (candidates.index(each[1]), each[0][0])))
    keys = {key for _site, key in spellings}
    pages = set(Page.objects.filter(site__in=sites, key__in=keys).values_list("site", "key"))
    crawls = telling_crawls().filter(site__in=sites)
    visits = Visit.objects.filter(crawl__in=crawls, key__in=keys).order_by("crawl")
    outcomes = {(site, key): outcome for site, key, outcome in visits.values_list("crawl__site", "key", "outcome")}

    def answer(site: int, spelling: str) -> tuple[str, Site] | None:
        found = sites.filter(pk=site).first()
        return (spelling, found) if found else None

    telling = {place for place, outcome in outcomes.items() if outcome != Outcome.OUT_OF_SCOPE}
    for places in (pages, telling):
        for place, spelling in spellings.items():
            # Another path or host stands in for the address only if it is stored.
            is_same_path = urls.is_in_folder(url) or spelling.partition(":")[2] == url.partition(":")[2]
            if place in places and (places is pages or is_same_path):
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
        if (place in outcomes and spelling in candidates[:2]) or (spelling == url and scope and scope.has_host(url)):
            return answer(place[0], spelling)
    return None


def _spellings_of(url: str) -> list[str]:
    """What someone who typed it may mean. In a folder, the names can be in GBK from any step on."""
    if urls.is_in_folder(url):
        steps = min(url.count("/"), _MOST_STEPS)
        # A name can have a #, and so can a link to a place in the file.
        whole = [url, url.rpartition("%23")[0] or url]
        return list(dict.fromkeys([*whole, *(urls.in_gbk(each, kept) for each in whole for kept in range(steps))]))
    scheme, _empty, host, rest = url.split("/", 3)
    path, mark, query = rest.partition("?")
    schemes = (scheme, "http:" if scheme == "https:" else "https:")
    hosts = (host, host.removeprefix("www.") if host.startswith("www.") else f"www.{host}")
    paths = (path, path.removesuffix("/") if path.endswith("/") or not path else f"{path}/")
    every = (f"{a}//{b}/{c}{mark}{query}" for c in paths for b in hosts for a in schemes)
    return list(dict.fromkeys(every))


def _scope_near(url: str, kind: str | None, roots: Sequence[str]) -> Scope | None:
    """The part of a site's scope that could hold the URL. Building all of it, for each site, would be slow."""
    domain = ".".join(urls.host_and_port(url)[0].split(".")[-2:])
    near = [root for root in roots if domain in root or urls.is_local(root)]
    return Scope(kind or DEFAULTS.scope, near) if near else None


def telling_crawls() -> QuerySet[Crawl]:
    return Crawl.objects.filter(deleting=False, pruning="", checks_links_of=None)
