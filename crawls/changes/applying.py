"""The life of a change, so that nothing is lost to a site's bad day.

A crawl adds new pages and records at once, and stages whatever would rewrite or remove one. When it ends, each staged
change is approved or held. Approved ones are applied here, a few at a time, and can be undone. At any moment before
that, newer knowledge of its URL deletes a change, so one that still exists is never outdated.
"""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.db.models.functions import Length
from django.utils import timezone
from django.utils.translation import gettext as _

from crawls.changes import consumers, holding, record_changes, staging, versions
from crawls.changes.versions import FOR_REUSE
from crawls.database import write_rows
from crawls.models import Change, Crawl, Page, RecordChange, Site, Template, Visit
from crawls.web.outcomes import Outcome
from crawls.web.why import Why

Kind, State = Change.Kind, Change.State

_PAGES_AT_ONCE = 100
# Larger ones are applied one at a time, so that memory and statements stay small. A change is compressed.
_SMALL_CHANGE_BYTES, _SMALL_PAGE_BYTES = 40_000, 120_000
_CHANGE_COLUMNS = [field.name for field in Change._meta.fields if field.name != "id"]
_PAGE_COLUMNS = [field.name for field in Page._meta.fields if field.name != "id"]
# The `crawl_id` of a change that a person made. MySQL takes no 0 there.
_NO_CRAWL = -1


class Stale(ValueError):
    """Someone answered for changes that are no longer the ones that are held."""


def pack(page: Page) -> bytes:
    return versions.pack(page, without=["id", *FOR_REUSE])


def unpack(content: bytes | memoryview) -> Page:
    return versions.unpack(Page, content)


def delete_pages(ids: Sequence[int]) -> None:
    Page.objects.filter(pk__in=ids).only("pk").delete()
    consumers.announce(ids)


def remove(change: Change, page: Page) -> None:
    change.digest = page.digest
    _note_applied(change, page, Kind.REMOVED)
    delete_pages([page.pk])


def decide(crawl: Crawl, is_complete: bool, is_cancelled: bool = False) -> None:
    """At a crawl's end, approve what is staged, or hold it and say why. The caller saves the crawl."""
    if not crawl.is_new_only:
        staging.stage_removals(crawl)
    holding.Judge(crawl).decide(is_complete, is_cancelled)
    crawl.decided_seq = crawl.last_seq
    # An import can run beside other work on the site, and so may have read its pages under an earlier template.
    if not (crawl.is_new_only or crawl.checks_links_of) or Outcome.STORED in crawl.counts:
        Template.objects.mark_due(crawl.site_id, checks_all=not crawl.is_open)
    apply_some(crawl.site_id)
    consumers.decided.send(Crawl, site_id=crawl.site_id, crawl_id=crawl.pk, is_accepted=False)


def reopen(crawl: Crawl) -> None:
    """What the crawl holds is judged again when it next ends, with what it has learnt by then."""
    for changes in (crawl.changes, crawl.record_changes):
        changes.filter(state=State.HELD).update(state=State.PENDING)
    crawl.held = ""


@transaction.atomic
def settle(site: Site, accept: bool, crawl_id: int | None = None, decided_seq: int | None = None) -> None:
    """The user's answer to one crawl's held changes, or to all of the site's. Raises Stale.

    `decided_seq` is the crawl's when the user saw them. A retry may since have held others.
    """
    Site.objects.only("pk").lock(site.pk)
    holders = dict(site.crawls.exclude(held="").values_list("pk", "decided_seq"))
    if crawl_id is not None:
        holds_them = crawl_id in holders and decided_seq in (None, holders[crawl_id])
        if not holds_them and holders:
            raise Stale(_("Other changes are held now, so nothing was done. Look at those before you decide."))
        if not holds_them and decided_seq is not None:
            raise Stale(_("These changes are no longer held, so nothing was done."))
    for changes in staging.unapplied(site.pk):
        held = changes.filter(state=State.HELD)
        if crawl_id is not None:
            held = held.filter(crawl=crawl_id)
        if accept:
            held.update(state=State.APPROVED)
        else:
            held.delete()
    staging.release_crawls(site.pk)
    if accept:
        Template.objects.mark_due(site.pk, checks_all=True)
        apply_some(site.pk)
        for holder_id in holders.keys() & {crawl_id} if crawl_id else holders:
            consumers.decided.send(Crawl, site_id=site.pk, crawl_id=holder_id, is_accepted=True)


def site_with_approved() -> int | None:
    for model in (Change, RecordChange):
        for site_id in model.objects.filter(state=State.APPROVED).values_list("site", flat=True)[:1]:
            return int(site_id)
    return None


@transaction.atomic
def apply_some(site_id: int | None = None) -> bool:
    """Carry out some approved changes, of one site or of any; false when none are left."""
    site_id = site_id or site_with_approved()
    if site_id is None:
        return False
    Site.objects.only("pk").lock(site_id)
    approved = Change.objects.filter(site=site_id, state=State.APPROVED)
    sizes = dict(approved.values_list("pk", Length("content"))[:_PAGES_AT_ONCE])
    ids = list(sizes)
    done = _apply_plain_edits(site_id, [pk for pk in ids if sizes[pk] < _SMALL_CHANGE_BYTES])
    for pk in ids:
        if pk not in done:
            _apply(Change.objects.get(pk=pk))
    if ids:
        Template.objects.mark_due(site_id)
    return record_changes.apply_some(site_id) or bool(ids)


def _apply_plain_edits(site_id: int, ids: list[int]) -> set[int]:
    """As `_apply`, in a few statements for them all. Returns those that it took: small pages with no twin in sight."""
    changes = list(Change.objects.filter(pk__in=ids, kind=Kind.CHANGED))
    if not changes:
        return set()
    pages = Page.objects.filter(site=site_id)
    new_pages = {change.pk: unpack(change.content) for change in changes}
    digests = Counter(page.digest for page in new_pages.values())
    digests.update(pages.filter(digest__in=digests).values_list("digest", flat=True))
    keys = [change.key for change in changes]
    old_pages = {page.key: page for page in pages.filter(key__in=keys, size__lt=_SMALL_PAGE_BYTES)}
    visits = Visit.objects.filter(crawl__in={change.crawl_id for change in changes}, key__in=keys)
    depths = {(crawl_id, key): depth for crawl_id, key, depth in visits.values_list("crawl", "key", "depth")}
    applied = []
    for change in changes:
        new = new_pages[change.pk]
        if digests[new.digest] == 1 and new.size < _SMALL_PAGE_BYTES and (old := old_pages.pop(change.key, None)):
            new.pk = old.pk
            new.depth = depths.get((change.crawl_id, change.key), new.depth)
            _fill_as_applied(change, old, Kind.CHANGED)
            applied.append(change)
    written = [new_pages[change.pk] for change in applied]
    write_rows(applied, ["id", *_CHANGE_COLUMNS], _CHANGE_COLUMNS)
    write_rows(written, ["id", *_PAGE_COLUMNS], _PAGE_COLUMNS)
    consumers.announce(page.pk for page in written)
    return {change.pk for change in applied}


def _apply(change: Change) -> None:
    old = Page.objects.filter(site=change.site_id, key=change.key).first()
    if change.kind == Kind.NEW:
        page = unpack(change.content)
        if old is None and not _twin_of(page):
            _put(page)
        # A crawl's new pages are listed by their visits.
        change.delete()
    elif old is None:
        change.delete()
    elif change.kind == Kind.REMOVED:
        remove(change, old)
    else:
        _replace(change, old, unpack(change.content))


def _replace(change: Change, old: Page, new: Page) -> None:
    twin = _twin_of(new)
    if twin and not Crawl.objects.filter(pk=change.crawl_id, is_new_only=True).exists():
        change.reason = Why.SAME_CONTENT(url=twin.url)
        remove(change, old)
        return
    # A shorter path may have turned up after the page was read.
    depth = Visit.objects.filter(crawl=change.crawl_id, key=change.key).values_list("depth", flat=True).first()
    if depth is not None:
        new.depth = depth
    new.pk = old.pk
    _note_applied(change, old, Kind.CHANGED)
    _put(new)


def _twin_of(page: Page) -> Page | None:
    """Another page with this content, which is not about to lose it."""
    is_changing = Exists(staging.unapplied(page.site_id).of_pages.filter(key=OuterRef("key")))
    twins = Page.objects.filter(~is_changing, site=page.site_id, digest=page.digest).exclude(key=page.key)
    # Not `first`, whose ordering would keep the database from using the index of digests.
    return next(iter(twins.only("url")[:1]), None)


def _note_applied(change: Change, old: Page, kind: str) -> None:
    _fill_as_applied(change, old, kind)
    change.save()


def _fill_as_applied(change: Change, old: Page, kind: str) -> None:
    change.site_id = old.site_id
    change.url = old.url
    change.title = str(old)
    change.content = pack(old)
    change.kind = kind
    change.state = State.APPLIED
    change.at = timezone.now()


def _put(page: Page) -> None:
    page.save()
    consumers.announce([page.pk])


@transaction.atomic
def restore(change: Change) -> bool:
    """Put a page back as it was before this change, with its records. False if a removed URL has a page again."""
    Site.objects.only("pk").lock(change.site_id)
    page = unpack(change.content)
    live = Page.objects.filter(site=change.site_id, key=change.key).first()
    if live and change.kind == Kind.REMOVED:
        return False
    staging.supersede(change.site_id, [change.key])
    if live and (live.html, live.puredata) != (page.html, page.puredata):
        undoing = Change(crawl_id=_NO_CRAWL, key=change.key, reason=Why.RESTORED())
        _note_applied(undoing, live, Kind.CHANGED)
    page.pk = live.pk if live else None
    # Its article was found under the template of that time.
    page.article_recipe = 0
    Template.objects.mark_due(change.site_id)
    _put(page)
    with_the_page = RecordChange.objects.filter(site=change.site_id, state=State.APPLIED, page_key=change.key)
    for record_change in with_the_page.filter(crawl=change.crawl_id):
        record_changes.undo(record_change)
    staging.release_crawls(change.site_id)
    return True


@transaction.atomic
def restore_record(change: RecordChange) -> bool:
    Site.objects.only("pk").lock(change.site_id)
    is_restored = record_changes.undo(change)
    staging.release_crawls(change.site_id)
    return is_restored
