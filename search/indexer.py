"""Keeping the index equal to the pages: consuming changes, and rebuilding beside the live index."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from django.db import transaction

from crawls.changes import consumers
from crawls.database import chunks
from crawls.models import LinkText, Page
from search.backends import configured, homes
from search.backends.base import Backend, Busy, Damaged, Elsewhere, Writer
from search.backends.document import COLUMNS, Document
from search.models import HiddenPage, IndexState

log = logging.getLogger(__name__)

# An index that is built beside a live one is a consumer of its own, under this name.
NEXT_INDEX = "next index"
# The least time between commits. Each costs a segment and some syncs.
COMMIT_SECONDS = 0.5

_IDLE_SECONDS = 0.1
_VERIFY_SECONDS = 1
_SCAN_COMMIT_SECONDS = 5
_PAGES_AT_ONCE = 25
# Any further ones are indexed twice, which only takes time.
_MOST_NEEDLESS_CHANGES = 100_000


def claim() -> None:
    """Make this data folder the index's home. One that was elsewhere is rebuilt."""
    configured.backend().claim()


def claim_unless_shared() -> None:
    """Other servers may be answering from a cluster, so only `reindex` takes the index from one. Raises Elsewhere."""
    if IndexState.read().home.startswith(homes.CLUSTER):
        configured.backend().names()
    else:
        claim()


def is_caught_up() -> bool:
    return consumers.is_caught_up(consumers.INDEX)


def catch_up() -> None:
    """Mend the index if need be, and index all changes, unless another process is at it. Raises as `update` does."""
    # A call that has to rebuild returns before it has taken the changes that came meanwhile.
    for _ in range(2):
        update(threading.Event(), is_caught_up)


def update(stop: threading.Event, is_done: Callable[[], bool], hurry: threading.Event | None = None) -> None:
    """Index changes until `is_done`, unless another process is at it. Raises Elsewhere or DiskFull.

    Once `hurry` is set, it does not pause between commits or wait for the back end's tidying.
    """
    backend = configured.backend()
    with suppress(Busy), backend.lock("index"):
        live, building = backend.names()
        if building or consumers.is_subscribed(NEXT_INDEX):
            _forget_build_if_dead(backend)
        try:
            _follow_changes(backend, live, stop, is_done, hurry or stop)
        except Damaged as error:
            _replace_damaged(backend, live, error, stop)


def _follow_changes(
    backend: Backend, name: str, stop: threading.Event, is_done: Callable[[], bool], hurry: threading.Event
) -> None:
    writer = backend.writer(name)
    verify_at = 0.0
    while not stop.is_set():
        # Before anything is written, since a merge would give damaged content a good checksum.
        if time.monotonic() >= verify_at:
            backend.verify(name)
            verify_at = time.monotonic() + _VERIFY_SECONDS
        began = time.monotonic()
        changes = consumers.take(consumers.INDEX)
        if changes:
            backend.check_room()
            committed = _commit(writer, changes, deadline=began + 2 * COMMIT_SECONDS)
            if not _acknowledge(committed, live=name):
                break
        if is_done():
            break
        until_next_commit = began + COMMIT_SECONDS - time.monotonic()
        hurry.wait(until_next_commit if changes else _IDLE_SECONDS)
    if not hurry.is_set():
        writer.finish()


def _replace_damaged(backend: Backend, name: str, error: Damaged, stop: threading.Event) -> None:
    # A full disk, or a swap for a newer index, only looks like damage.
    backend.check_room()
    if IndexState.read().live != name:
        return
    if name:
        log.warning("The search index is being rebuilt: %s", error)
    backend.give_up(name)
    rebuild(stop)


def _commit(
    writer: Writer, changes: Sequence[consumers.Taken], deadline: float = math.inf
) -> Sequence[consumers.Taken]:
    """Write and commit as many changes as there is time for, and return them."""
    done = 0
    for chunk in chunks(changes, _PAGES_AT_ONCE):
        _write(writer, list({change.page_id for change in chunk}))
        done += len(chunk)
        if time.monotonic() > deadline:
            break
    writer.commit()
    return changes[:done]


def _write(writer: Writer, page_ids: Sequence[int]) -> None:
    rows = Page.objects.filter(~HiddenPage.has_each_page(), pk__in=page_ids).values(
        *COLUMNS, link_texts=LinkText.of_each_page()
    )
    writer.replace(page_ids, [Document(**row) for row in rows])


@transaction.atomic
def _acknowledge(changes: Sequence[consumers.Taken], **role: str) -> bool:
    """`role` is live=name or building=name. False if another index has taken that role, and needs these changes."""
    if not IndexState.objects.select_for_update().filter(**role).exists():
        return False
    consumers.acknowledge(changes)
    return True


def rebuild(stop: threading.Event, on_progress: Callable[[int, int], None] = lambda done, total: None) -> int:
    """Build a new index and make it the live one. Returns its pages. Raises Busy if another build is under way."""
    backend = configured.backend()
    with backend.lock("rebuild", wait_seconds=0.5):
        backend.check_room()
        live = backend.names().live
        _forget_build(backend)
        name = backend.create()
        IndexState.objects.update(building=name)
        writer = backend.writer(name)
        if live:
            # The live index goes on taking its own changes. The scan sees all that this one is not told of.
            consumers.subscribe(NEXT_INDEX)
            needless = []
        else:
            # The live index's changes wait for this one, and the scan covers those that are there already.
            needless = consumers.take(consumers.INDEX, most=_MOST_NEEDLESS_CHANGES)
        pages = _scan(backend, writer, stop, on_progress)
        if live:
            _take_changes_since_scan(writer, name, stop)
        if stop.is_set():
            return pages
        writer.commit()
        writer.finish()
        _make_live(name, needless)
        backend.remove_all_but(name)
        return pages


def _scan(backend: Backend, writer: Writer, stop: threading.Event, on_progress: Callable[[int, int], None]) -> int:
    """Write every stored page, and return how many there were."""
    all_ids = Page.objects.order_by("pk").values_list("pk", flat=True)
    total = all_ids.count()
    done = last_id = 0
    committed_at = time.monotonic()
    while not stop.is_set() and (page_ids := list(all_ids.filter(pk__gt=last_id)[:_PAGES_AT_ONCE])):
        _write(writer, page_ids)
        done += len(page_ids)
        last_id = page_ids[-1]
        on_progress(done, max(done, total))
        # While there is no live index, searches use what this one has so far.
        if time.monotonic() - committed_at > _SCAN_COMMIT_SECONDS:
            backend.check_room()
            writer.commit()
            committed_at = time.monotonic()
    return done


def _take_changes_since_scan(writer: Writer, name: str, stop: threading.Event) -> None:
    while not stop.is_set() and (changes := consumers.take(NEXT_INDEX)):
        if not _acknowledge(_commit(writer, changes), building=name):
            raise Elsewhere
        # A busy crawl always has a few more. They are taken after the swap.
        if len(changes) < consumers.BATCH_ROWS:
            break


@transaction.atomic
def _make_live(name: str, needless: Sequence[consumers.Taken]) -> None:
    if not IndexState.objects.filter(building=name).update(live=name, building=""):
        raise Elsewhere
    consumers.retire(NEXT_INDEX, leave_to_index=True)
    consumers.acknowledge(needless)


def _forget_build_if_dead(backend: Backend) -> None:
    """A build that is alive holds the lock."""
    with suppress(Busy), backend.lock("rebuild"):
        _forget_build(backend)


def _forget_build(backend: Backend) -> None:
    with transaction.atomic():
        IndexState.objects.update(building="")
        consumers.retire(NEXT_INDEX)
    backend.remove_all_but(IndexState.read().live)
