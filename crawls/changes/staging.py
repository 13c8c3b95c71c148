"""Noting what a crawl would rewrite or remove, and dropping such notes once something newer is known.

Nothing here touches a stored page. `holding` judges the notes when the crawl ends, and `applying` applies them.
The caller holds the site's lock.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from crawls.changes import versions
from crawls.database import by_key, chunks, count_deleted
from crawls.models import Change, Crawl, Page, Record, RecordChange, Visit
from crawls.models.reason_codes import reason_columns
from crawls.options import Options
from crawls.web import urls
from crawls.web.compare import likeness
from crawls.web.markup.text import split_menus
from crawls.web.outcomes import FAILURES, GONE_STATUSES, NoPage, Outcome
from crawls.web.read import sign_in_pages
from crawls.web.read.sign_in_pages import PASSWORD, SIGN_IN
from crawls.web.sandbox.pool import Limits
from crawls.web.scrape import record_keys
from crawls.web.why import Why
from crawls.wording import labels

Kind, State = Change.Kind, Change.State

# Its owner has locked it or wiped it. From a web server, an empty answer may only be a fault.
_WITHDRAWN = Q(outcome=Outcome.UNREADABLE) & (
    Q(reason=Why.ENCRYPTED()) | Q(~Q(url__startswith="http"), reason__in=[Why.FILE_EMPTY(), Why.NO_TEXT()])
)
GONE = (
    Q(status__in=GONE_STATUSES)
    | _WITHDRAWN
    | Q(
        outcome__in=[
            *(Outcome.NOINDEX, Outcome.ROBOTS, Outcome.REDIRECTED, Outcome.DUPLICATE),
            *(Outcome.EXCLUDED, Outcome.OUT_OF_SCOPE, Outcome.READ, Outcome.NO_SUCH_ID),
            *(Outcome.GONE, Outcome.FOLDER),
        ]
    )
)
_MOST_HOPS = 20
_ARTICLE_CHARS = 200


class Unapplied(NamedTuple):
    of_pages: QuerySet[Change]
    of_records: QuerySet[RecordChange]


class _Gone(NamedTuple):
    """A visit that found no page at its URL."""

    visit: Visit
    # Where its redirects end, if it was redirected.
    landing: Visit | None


def unapplied(site_id: int) -> Unapplied:
    only = {"site": site_id, "state__in": Change.UNAPPLIED}
    return Unapplied(Change.objects.filter(**only), RecordChange.objects.filter(**only))


def pending_record_changes(crawl: Crawl) -> QuerySet[RecordChange]:
    """With the site, which leads their indexes."""
    return RecordChange.objects.filter(site=crawl.site_id, state=State.PENDING, crawl=crawl)


def supersede(site_id: int, keys: Iterable[int]) -> None:
    """Something newer is known of these URLs, so whatever any crawl still meant to do to them is dropped."""
    of_pages, of_records = unapplied(site_id)
    dropped = 0
    for chunk in chunks(list(keys)):
        dropped += count_deleted(of_pages.filter(key__in=chunk))
        dropped += count_deleted(of_records.filter(page_key__in=chunk))
    if dropped:
        release_crawls(site_id)


def release_crawls(site_id: int) -> None:
    """A crawl that has no held change left no longer says that it holds some."""
    holds_pages, holds_records = (
        Exists(model.objects.filter(crawl=OuterRef("pk"), state=State.HELD)) for model in (Change, RecordChange)
    )
    emptied = Crawl.objects.filter(~holds_pages, ~holds_records, site=site_id).exclude(held="")
    Crawl.objects.filter(pk__in=list(emptied.values_list("pk", flat=True))).update(**reason_columns("held", ""))


def stage_rewrite(crawl: Crawl, new: Page) -> None:
    change = _replacement(crawl, Page.objects.get(pk=new.pk), new)
    change.kind = Kind.CHANGED
    change.title = str(new)
    change.content = versions.pack(new, without=["id"])
    change.digest = new.digest
    change.canonical_digest = new.canonical_digest
    change.save()


def stage_copy(crawl: Crawl, new: Page, reason: str) -> None:
    """The page has become a copy of another, so it would be removed."""
    change = _replacement(crawl, Page.objects.get(pk=new.pk), new)
    change.kind = Kind.REMOVED
    change.reason = reason
    change.save()


def leaving(crawl: Crawl, keys: list[int]) -> set[int]:
    """Those of these pages whose content is on its way out. No other page is a duplicate of what they no longer say."""
    changing = unapplied(crawl.site_id).of_pages.filter(key__in=keys).values_list("key", flat=True)
    gone = crawl.visits.filter(GONE, key__in=keys).values_list("key", flat=True)
    return {*changing, *gone}


def main_text(page: Page) -> str:
    return split_menus(page.puredata, page.menus)[0]


def _replacement(crawl: Crawl, old: Page, new: Page) -> Change:
    """A change with the signs by which `holding` knows a maintenance page."""
    change = Change(site_id=crawl.site_id, crawl=crawl, key=old.key, url=old.url, title=str(old))
    before, after = main_text(old), main_text(new)
    change.digest_before = urls.digest(before)
    change.likeness = likeness.loose(after)
    # New prices and counters are no sign of anything. Nor is it one that changed scanned files all have no text yet.
    is_unread_file = new.awaits_scans and new.media_type != "text/html"
    if change.likeness != likeness.loose(before) and not is_unread_file:
        change.group = likeness.strict(after, f"{old.title}\n{before}", old.url)
        old_lines, new_lines = dict.fromkeys(before.splitlines()), dict.fromkeys(after.splitlines())
        lost = sum(len(line) for line in old_lines if line not in new_lines)
        gained = "\n".join(line for line in new_lines if line not in old_lines)
        change.is_rewrite = 2 * lost >= sum(map(len, old_lines))
        # A block page may keep each page's headline and breadcrumb, and replace only its article.
        if change.is_rewrite or lost > max(_ARTICLE_CHARS, 3 * len(gained)):
            change.gain = likeness.strict(gained, f"{old.title}\n{before}", old.url)
    return change


def stage_removals(crawl: Crawl) -> None:
    """For the pages and records whose URLs this crawl found gone since its changes were last decided."""
    gone = crawl.visits.filter(GONE, seq__gt=crawl.decided_seq)
    # An import that ran meanwhile may have brought the page after this crawl looked.
    meanwhile = crawl.site.crawls.filter(pk__gt=crawl.pk, created_at__gte=crawl.began_at)
    if later := list(meanwhile.values_list("pk", flat=True)):
        gone = gone.filter(~Exists(Visit.objects.filter(crawl__in=later, key=OuterRef("key"))))
    has_page = Exists(Page.objects.filter(site=crawl.site_id, key=OuterRef("key")))
    is_staged = Exists(crawl.changes.filter(key=OuterRef("key"), state=State.PENDING))
    _stage_page_removals(crawl, _with_landings(gone.filter(has_page, ~is_staged)))
    _stage_sign_in_pages(crawl)
    has_records = Exists(Record.objects.filter(site=crawl.site_id, page_key=OuterRef("key")))
    # A page that is read and not stored still gives its records.
    _stage_record_removals(crawl, _with_landings(gone.filter(has_records).exclude(outcome=Outcome.READ)))


def _stage_sign_in_pages(crawl: Crawl) -> None:
    """Those that were stored as content go, without waiting. A real page that now asks for a sign-in stays."""
    visits = crawl.visits.filter(outcome=Outcome.SIGN_IN, seq__gt=crawl.decided_seq)
    pages = crawl.site.pages.filter(key__in=visits.values("key"))
    for row in by_key(pages, "key", "url", "title", "html", "digest", step=20):
        with suppress(NoPage):
            may_be = PASSWORD.search(row["html"]) or sign_in_pages.may_be_notice(row["html"])
            if may_be and Limits().run(sign_in_pages.is_sign_in_html, row["html"], row["url"]):
                facts = {name: row[name] for name in ("key", "url", "title", "digest")}
                removal = {"kind": Kind.REMOVED, "state": State.APPROVED, "reason": Why.IS_SIGN_IN_PAGE()}
                crawl.changes.create(site_id=crawl.site_id, **facts, **removal)


def first_gone(visits: QuerySet[Visit]) -> Visit | None:
    """One whose page would be removed."""
    return next((gone.visit for gone in _with_landings(visits.filter(GONE))), None)


def _with_landings(visits: QuerySet[Visit]) -> list[_Gone]:
    """Each visit, and where its redirects end. Those that end in a failure or at a sign-in page are left out."""
    found: list[_Gone] = []
    for visit in visits.defer("trail", "referrer"):
        if visit.outcome != Outcome.REDIRECTED:
            found.append(_Gone(visit, None))
        elif landing := _landing(visit):
            found.append(_Gone(visit, landing))
    return found


def _landing(visit: Visit) -> Visit | None:
    was_sign_in = SIGN_IN.search(visit.url)
    for _ in range(_MOST_HOPS):
        if not (target := Visit.objects.filter(crawl=visit.crawl_id, key=visit.target or 0).first()):
            break
        is_sign_in = target.outcome == Outcome.SIGN_IN or SIGN_IN.search(target.url)
        if target.outcome in FAILURES or (is_sign_in and not was_sign_in):
            return None
        visit = target
    return visit


def _stage_page_removals(crawl: Crawl, gone: list[_Gone]) -> None:
    arrivals = Counter(landing.key for _, landing in gone if landing)
    for chunk in chunks(gone, 100):
        new_keys = {
            visit.key: landing.key if landing else _key_at_new_address(crawl, visit) for visit, landing in chunk
        }
        at_either = crawl.site.pages.filter(key__in=[*new_keys, *filter(None, new_keys.values())])
        pages = {page.key: page for page in at_either.only("key", "url", "title", "headline", "digest")}
        rows = []
        for visit, landing in chunk:
            old, new = pages[visit.key], pages.get(new_keys[visit.key])
            change = Change(site_id=crawl.site_id, crawl=crawl, key=visit.key, url=visit.url, title=str(old))
            if new and new.key != old.key and new.digest != old.digest:
                change = _replacement(crawl, Page.objects.get(pk=old.pk), Page.objects.get(pk=new.pk))
            if landing and arrivals[landing.key] > 1:
                # Pages that all lead to one page count as showing the same, whatever each said before.
                change.group = landing.key
                change.digest_before = visit.key
            change.kind = Kind.REMOVED
            change.digest = old.digest
            change.reason = _reason(visit)
            rows.append(change)
        Change.objects.bulk_create(rows)


def _key_at_new_address(crawl: Crawl, visit: Visit) -> int:
    """Where a page that is out of scope would be now, if the site has only moved to another host."""
    if visit.outcome != Outcome.OUT_OF_SCOPE:
        return 0
    moved = urls.origin_of(crawl.site.start_urls[0]) + urls.target_of(visit.url)
    return urls.request_key(moved, Options.load(crawl.saved_options).ignored_params)


def _stage_record_removals(crawl: Crawl, gone: list[_Gone]) -> None:
    # Such a record was seen on another page, or is staged for removal already.
    is_staged = Exists(pending_record_changes(crawl).filter(record_id=OuterRef("pk")))
    arrivals = Counter(landing.key for _, landing in gone if landing)
    for chunk in chunks(gone, 100):
        by_page_key = {visit.key: (visit, landing) for visit, landing in chunk}
        landed = crawl.site.records.filter(page_key__in=[landing.key for _, landing in chunk if landing])
        there = {record.page_key: record for record in landed.only("page_key", "key", "url", "text")}
        rows = []
        for record in crawl.site.records.filter(~is_staged, page_key__in=by_page_key).defer("history", "values"):
            visit, landing = by_page_key[record.page_key]
            # Of two URLs with one content, the one that was read first has the records.
            if visit.outcome == Outcome.DUPLICATE and record.last_seen >= crawl.began_at:
                continue
            change = record_change(crawl, record, Kind.REMOVED, reason=_reason(visit))
            if landing and arrivals[landing.key] > 1:
                change.group = landing.key
            elif landing and (replacement := there.get(landing.key)):
                change.group = _group_of_replacement(record, replacement.text)
                if all(each.key == record_keys.of_whole_page(each.url) for each in (record, replacement)):
                    # It is known by its page's path, so the redirect says under which key to look for it now.
                    change.key = replacement.key
            rows.append(change)
        RecordChange.objects.bulk_create(rows, batch_size=100)


def _group_of_replacement(record: Record, text: str) -> int:
    """Where pages are not stored, their records are all that can show a maintenance page at many URLs."""
    return 0 if likeness.loose(text) == likeness.loose(record.text) else likeness.strict(text, record.text, record.url)


def landings(crawl: Crawl, keys: Iterable[int]) -> set[int]:
    """The keys of the URLs at which these ones' redirects end."""
    redirected = crawl.visits.filter(outcome=Outcome.REDIRECTED)
    found: set[int] = set()
    for chunk in chunks(list(keys)):
        gone = _with_landings(redirected.filter(key__in=chunk))
        found.update(each.landing.key for each in gone if each.landing)
    return found


def record_change(crawl: Crawl, record: Record, kind: str, **more: Any) -> RecordChange:
    return RecordChange(
        site_id=crawl.site_id,
        crawl=crawl,
        kind=kind,
        record_id=record.pk,
        record_kind=record.kind,
        key=record.key,
        page_key=record.page_key,
        page_digest=record.page_digest,
        url=record.url,
        title=" ".join(record.text[:200].split()),
        **more,
    )


def _reason(visit: Visit) -> str:
    return visit.reason or labels.in_english(visit.outcome)
