"""The files inside archives. Each gets a visit of its own, which ends together with its archive's."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from crawls.changes import staging
from crawls.database import by_key, chunks
from crawls.models import Page, Visit
from crawls.options import Options
from crawls.storage.frontier import Frontier
from crawls.web import urls
from crawls.web.outcomes import PAGES, Outcome
from crawls.web.types import Member, Reading
from crawls.web.why import Why

_MOST_AT_ONCE = 1000


class _Stored(NamedTuple):
    key: int
    url: str


def member_visits(
    frontier: Frontier, options: Options, archive: Visit, members: Sequence[Member]
) -> list[tuple[Visit, Reading]] | None:
    """None if the archive has not changed, but must be read again because a page of its is missing or outdated."""
    keyed = {urls.request_key(member.url, options.ignored_params): member for member in members}
    holders = _pages_by_digest(frontier, keyed)
    if any(member.digest and member.digest not in holders for member in members):
        return None
    frontier.load(keyed)
    found = []
    for key, member in keyed.items():
        if key not in frontier.visits:
            frontier.add(key, member.url, archive.depth, referrer=archive.url)
        visit, reading = frontier.visits[key], member.reading
        if member.digest and key not in (page.key for page in holders[member.digest]):
            keeper = holders[member.digest][0]
            frontier.change(visit, target=keeper.key)
            reading = Reading(Outcome.DUPLICATE, Why.SAME_CONTENT(url=keeper.url))
        found.append((visit, reading))
    return found


def _pages_by_digest(frontier: Frontier, members: dict[int, Member]) -> dict[int, list[_Stored]]:
    found: dict[int, list[_Stored]] = {}
    for digests in chunks([member.digest for member in members.values() if member.digest]):
        pages = Page.objects.filter(site=frontier.crawl.site_id, digest__in=digests)
        rows = list(pages.values_list("digest", "key", "url"))
        leaving = staging.leaving(frontier.crawl, [key for _digest, key, _url in rows])
        for digest, key, url in rows:
            if key not in leaving:
                found.setdefault(digest, []).append(_Stored(key, url))
    return found


def end_missing_members(frontier: Frontier, options: Options) -> bool:
    """For stored files that this crawl did not find in their archives. False if there are none."""
    crawl = frontier.crawl
    older = crawl.site.pages.filter(first_seen__lt=crawl.created_at)
    unvisited = older.filter(~Exists(crawl.visits.filter(key=OuterRef("key"))))
    verdicts: dict[str, Visit | None] = {}
    added = 0
    for row in by_key(unvisited.filter(url__contains=urls.IN_ARCHIVE), "key", "url", "depth", step=_MOST_AT_ONCE):
        url = urls.archive_of(row["url"])
        if url not in verdicts:
            verdicts[url] = _telling_visit(frontier, urls.request_key(url, options.ignored_params))
        if archive := verdicts[url]:
            was_read = archive.outcome in PAGES or archive.outcome == Outcome.DUPLICATE
            reason = Why.NOT_IN_ARCHIVE() if was_read else archive.reason
            frontier.add(row["key"], row["url"], row["depth"], url, outcome=Outcome.GONE, reason=reason)
            added += 1
        if added >= _MOST_AT_ONCE:
            break
    return bool(added)


def _telling_visit(frontier: Frontier, key: int) -> Visit | None:
    """The archive's visit, if it was read or is gone. An archive that failed says nothing of its files."""
    visits = frontier.crawl.visits.filter(key=key)
    return visits.filter(outcome__in=PAGES).first() or staging.first_gone(visits)
