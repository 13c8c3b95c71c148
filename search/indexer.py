"""Keeping the index equal to the pages: taking the changed rows, and rebuilding beside the live index."""

import contextlib
import logging
import shutil
import threading
import time
from collections.abc import Callable, Sequence

import tantivy
from django.db import transaction
from filelock import Timeout

from crawls.database import chunks
from crawls.models import ChangedPage, Page
from search.backends.tantivy import checksums, documents, store
from search.models import IndexState

log = logging.getLogger(__name__)

# The least time between commits. Each costs a segment and some syncs.
COMMIT_SECONDS = 0.5
_CHECK_SECONDS = 1
_CHANGES = 1000
_ROWS = 25
_HEAP = 64_000_000
_LEAST_FREE_BYTES = 20_000_000


def claim() -> None:
    """Make this data folder the index's home. One that was elsewhere is rebuilt."""
    IndexState.read()
    IndexState.objects.exclude(home=store.home()).update(home=store.home(), live="", building="", damaged_at=None)


def update(stop: threading.Event, is_done: Callable[[], bool], hurry: threading.Event | None = None) -> None:
    """Index changes until `is_done`, unless another process is at it. Raises Elsewhere or DiskFull."""
    with contextlib.suppress(Timeout), store.lock("index").acquire(blocking=False):
        state = store.state()
        if state.building:
            _forget_dead_build()
        try:
            _follow(state.live, stop, is_done, hurry or stop)
        except store.Damaged as error:
            _check_room()
            if IndexState.read().live != state.live:
                return
            if state.live:
                log.warning("The search index is being rebuilt: %s", error)
            store.give_up(state.live)
            rebuild(stop)


def _follow(name: str, stop: threading.Event, is_done: Callable[[], bool], hurry: threading.Event) -> None:
    index, writer = store.open_index(name), None
    next_check = 0.0
    while not stop.is_set():
        # Before anything is written, since a merge would give damaged content a good checksum.
        if time.monotonic() >= next_check:
            checksums.verify(name)
            next_check = time.monotonic() + _CHECK_SECONDS
        began = time.monotonic()
        changes = _changes(applied=False)
        if changes:
            _check_room()
            with store.guarded():
                writer = writer or index.writer(_HEAP, 1)
            changes = _apply(writer, changes, until=began + 2 * COMMIT_SECONDS)
            if not _acknowledge(name, changes):
                break
        if is_done():
            break
        hurry.wait(COMMIT_SECONDS - (time.monotonic() - began) if changes else 0.1)
    # Merges that are cut short are done again by the next writer.
    if writer and not hurry.is_set():
        with store.guarded():
            writer.wait_merging_threads()


def _changes(**only: bool) -> Sequence[tuple[int, int]]:
    return list(ChangedPage.objects.filter(**only).order_by("pk").values_list("pk", "page_id")[:_CHANGES])


def _apply(writer: tantivy.IndexWriter, changes: Sequence[tuple[int, int]], until: float) -> Sequence[tuple[int, int]]:
    """Commit as many changes as there is time for, and return them."""
    done = 0
    for chunk in chunks(changes, _ROWS):
        _write(writer, list({page for _, page in chunk}))
        done += len(chunk)
        if time.monotonic() > until:
            break
    with store.guarded():
        writer.commit()
    return changes[:done]


def _write(writer: tantivy.IndexWriter, ids: Sequence[int]) -> None:
    docs = [documents.document(row) for row in Page.objects.filter(pk__in=ids).values(*documents.COLUMNS)]
    with store.guarded():
        for pk in ids:
            writer.delete_documents_by_term("id", pk)
        for doc in docs:
            writer.add_document(doc)


@transaction.atomic
def _acknowledge(name: str, changes: Sequence[tuple[int, int]]) -> bool:
    """False if another index has become the live one. It needs these changes too."""
    state = IndexState.objects.select_for_update().get()
    if state.live != name:
        return False
    rows = ChangedPage.objects.filter(pk__in=[pk for pk, _ in changes])
    if state.building:
        rows.update(applied=True)
    else:
        rows.delete()
    return True


def rebuild(stop: threading.Event, on_progress: Callable[[int, int], None] = lambda done, total: None) -> int:
    """Build a new index and make it the live one. Returns its pages. Raises Timeout if another build is under way."""
    with store.lock("rebuild").acquire(timeout=0.5):
        _check_room()
        state = store.state()
        store.remove_all_but(state.live)
        name = store.create()
        # From here on no changed row is deleted before this index has it, and the scan sees all earlier changes.
        IndexState.objects.update(building=name)
        writer = store.open_index(name).writer(_HEAP, 1)
        # With no live index, nothing else takes these rows, and the scan makes the present ones needless.
        needless = [] if state.live else list(ChangedPage.objects.values_list("pk", flat=True)[:100_000])
        done = _scan(writer, stop, on_progress)
        while not stop.is_set() and (changes := _changes(applied=True)):
            changes = _apply(writer, changes, until=float("inf"))
            ChangedPage.objects.filter(pk__in=[pk for pk, _ in changes]).delete()
            if len(changes) < _CHANGES:
                break
        if stop.is_set():
            return done
        with store.guarded():
            writer.commit()
            writer.wait_merging_threads()
        with transaction.atomic():
            if not IndexState.objects.filter(building=name).update(live=name, building=""):
                raise store.Elsewhere
            ChangedPage.objects.filter(applied=True).update(applied=False)
            for chunk in chunks(needless):
                ChangedPage.objects.filter(pk__in=chunk).delete()
        store.remove_all_but(name)
        return done


def _scan(writer: tantivy.IndexWriter, stop: threading.Event, on_progress: Callable[[int, int], None]) -> int:
    done, last, total, committed = 0, 0, Page.objects.count(), time.monotonic()
    pages = Page.objects.order_by("pk").values_list("pk", flat=True)
    while not stop.is_set() and (ids := list(pages.filter(pk__gt=last)[:_ROWS])):
        _write(writer, ids)
        done, last = done + len(ids), ids[-1]
        on_progress(done, max(done, total))
        # While there is no live index, searches use what this one has so far.
        if time.monotonic() - committed > 5:
            _check_room()
            with store.guarded():
                writer.commit()
            committed = time.monotonic()
    return done


def _forget_dead_build() -> None:
    with contextlib.suppress(Timeout), store.lock("rebuild").acquire(blocking=False), transaction.atomic():
        if IndexState.objects.exclude(building="").update(building=""):
            ChangedPage.objects.filter(applied=True).delete()
            store.remove_all_but(IndexState.read().live)


def _check_room() -> None:
    store.folder().mkdir(exist_ok=True)
    if shutil.disk_usage(store.folder()).free < _LEAST_FREE_BYTES:
        raise store.DiskFull
