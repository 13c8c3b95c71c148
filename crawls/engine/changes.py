"""Changing and removing stored pages, so that nothing is lost to a site's bad day.

A small edit is applied at once. A rewrite waits for the end of the crawl, when it shows whether many
pages got the same text. Removals are found only then, and only by a crawl that was not cut short.
"""

import json
import re
import zlib
from collections.abc import Sequence

from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q
from django.utils import timezone

from crawls import labels
from crawls.models import Change, ChangedPage, Crawl, Page, Site, Visit
from crawls.web import urls
from crawls.web.outcomes import FAILURES, Outcome
from crawls.web.signing_in import SIGN_IN
from crawls.web.text import split_menus

State = Change.State

FOR_REUSE = ("etag", "last_modified", "reading_key", "memo")
_SAME_TEXT_PAGES = 3
_KEPT = [field for field in Page._meta.fields if field.name not in ("id", *FOR_REUSE)]
GONE = Q(status__in=(404, 410)) | Q(
    outcome__in=[
        *(Outcome.NOINDEX, Outcome.ROBOTS, Outcome.REDIRECTED, Outcome.DUPLICATE),
        *(Outcome.EXCLUDED, Outcome.OUT_OF_SCOPE, Outcome.READ, Outcome.NO_SUCH_ID),
    ]
)


def pack(page: Page) -> bytes:
    values = {field.attname: getattr(page, field.attname) for field in _KEPT}
    return zlib.compress(json.dumps(values, ensure_ascii=False, cls=DjangoJSONEncoder).encode(), 3)


def unpack(content: bytes | memoryview) -> Page:
    values = json.loads(zlib.decompress(content))
    return Page(**{f.attname: f.to_python(values[f.attname]) for f in _KEPT if f.attname in values})


def delete_pages(ids: Sequence[int]) -> None:
    Page.objects.filter(pk__in=ids).only("pk").delete()
    ChangedPage.objects.bulk_create(ChangedPage(page_id=pk) for pk in ids)


def remove(change: Change, page: Page) -> None:
    _note(change, page, Change.Kind.REMOVED, State.APPLIED)
    delete_pages([page.pk])


def _note(change: Change, page: Page, kind: str, state: str) -> None:
    change.site_id, change.url, change.title, change.content = page.site_id, page.url, page.title, pack(page)
    change.kind, change.state, change.at = kind, state, timezone.now()
    change.save()


def admit(crawl: Crawl, new: Page) -> bool:
    """Note a change of text. True if it can be written now."""
    old = Page.objects.get(pk=new.pk)
    before, after = (split_menus(page.puredata, page.menus)[0] for page in (old, new))
    surviving = sum(map(len, set(before.splitlines()) & set(after.splitlines())))
    crawl.changes.filter(key=new.key, state=State.PENDING).delete()
    if 2 * surviving > sum(map(len, set(before.splitlines()))):
        _note(Change(crawl=crawl, key=new.key), old, Change.Kind.CHANGED, State.APPLIED)
        return True
    # Block pages often name the URL or a request's id.
    alike = re.sub(r"\b[0-9a-f-]{12,}\b|https?://\S+|(?<!\w)/\S*", "", after)
    _note(Change(crawl=crawl, key=new.key, group=urls.digest(alike)), new, Change.Kind.CHANGED, State.PENDING)
    return False


def decide(crawl: Crawl, is_complete: bool) -> None:
    """At a crawl's end, approve what is waiting, or hold it and say why."""
    if is_complete:
        _find_removals(crawl)
    pending = crawl.changes.filter(state=State.PENDING)
    if not pending.exists():
        return
    total, removals = crawl.site.pages.count(), pending.filter(kind=Change.Kind.REMOVED)
    groups = pending.exclude(group=0).values("group").annotate(size=Count("pk")).order_by("-size")
    largest, gone = groups[0]["size"] if groups else 0, removals.count()
    if largest >= _SAME_TEXT_PAGES or largest == total > 1:
        crawl.held = f"{largest:,} different pages now show one and the same page, as in maintenance or a block."
        pending.update(state=State.HELD)
    elif gone and (gone == total or (gone >= 3 and gone > total / 2) or (gone >= 20 and gone > 0.3 * total)):
        crawl.held = f"The crawl would remove {gone:,} of the site's {total:,} pages."
        removals.update(state=State.HELD)
    pending.update(state=State.APPROVED)
    apply_some()


def _find_removals(crawl: Crawl) -> None:
    has_page = Exists(Page.objects.filter(site=crawl.site_id, key=OuterRef("key")))
    noted = Exists(crawl.changes.filter(key=OuterRef("key"), kind=Change.Kind.REMOVED))
    rows = (
        Change(
            site_id=crawl.site_id,
            crawl=crawl,
            key=visit.key,
            url=visit.url,
            kind=Change.Kind.REMOVED,
            reason=visit.reason or str(labels.OUTCOMES[visit.outcome]),
            group=visit.target or 0,
        )
        for visit in crawl.visits.filter(GONE, has_page, ~noted)
        if visit.outcome != Outcome.REDIRECTED or _has_moved(visit)
    )
    Change.objects.bulk_create(rows, batch_size=100)


def _has_moved(visit: Visit) -> bool:
    """False if its redirects end in a failure, or at a sign-in page."""
    was_sign_in = SIGN_IN.search(visit.url)
    for _ in range(20):
        if not (target := Visit.objects.filter(crawl=visit.crawl_id, key=visit.target or 0).first()):
            break
        if target.outcome in FAILURES or (SIGN_IN.search(target.url) and not was_sign_in):
            return False
        visit = target
    return True


@transaction.atomic
def apply_some() -> bool:
    """Carry out some approved changes; false when none are left."""
    ids = list(Change.objects.select_for_update().filter(state=State.APPROVED).values_list("pk", flat=True)[:50])
    for pk in ids:
        change = Change.objects.get(pk=pk)
        pages = Page.objects.filter(site=change.site_id)
        old = pages.filter(key=change.key).first()
        new = unpack(change.content) if change.kind == Change.Kind.CHANGED else None
        if old is None:
            change.delete()
        elif new is None or (twin := pages.filter(digest=new.digest).exclude(key=new.key).only("url").first()):
            change.reason = f"It has the same content as {twin.url}" if new and twin else change.reason
            remove(change, old)
        else:
            _note(change, old, Change.Kind.CHANGED, State.APPLIED)
            new.pk = old.pk
            _put(new)
    return bool(ids)


def _put(page: Page) -> None:
    page.save()
    ChangedPage.objects.create(page_id=page.pk)


@transaction.atomic
def settle(site: Site, accept: bool) -> None:
    """The user's answer to held changes."""
    held = site.changes.filter(state=State.HELD)
    if accept:
        held.update(state=State.APPROVED)
    else:
        held.only("pk").delete()
    site.crawls.exclude(held="").update(held="")
    apply_some()


@transaction.atomic
def restore(change: Change) -> bool:
    """Put a removed page back, unless its URL has a page again."""
    if Page.objects.filter(site=change.site_id, key=change.key).exists():
        return False
    _put(unpack(change.content))
    return True
