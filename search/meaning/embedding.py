"""Keeping the vectors equal to the pages. They are a consumer of changes, so no crawl waits for them."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from weakref import WeakSet

from django.conf import settings

from crawls.changes import consumers
from crawls.models import Page
from search.backends import configured
from search.backends.document import COLUMNS, Document
from search.meaning import model, passages, subscription, vectors
from search.meaning.passages import Passage
from search.meaning.vectors import Vectors

log = logging.getLogger(__name__)

_PAGES_IN_A_STEP = 32
# A step ends after the page that brings it to this many.
_PASSAGES_IN_A_STEP = 64

# Without this, two processes with different models would remove each other's vectors for ever.
_have_had_vectors: WeakSet[model.Model] = WeakSet()


def embed_some() -> bool:
    """Do one step; false when there is nothing to do. Any step can be cut off or done twice.

    Raises filelock's Timeout if another process is at it, Elsewhere or Unavailable.
    """
    # Only a server that can search the index needs vectors, and this raises Elsewhere in any other.
    configured.backend().names()
    loaded = model.load(may_download=True)
    with vectors.lock().acquire(timeout=1):
        try:
            with vectors.opened() as stored:
                stored.check_if_asked()
                if stored.is_made_by(loaded):
                    _have_had_vectors.add(loaded)
                    return _step(stored)
                if loaded in _have_had_vectors:
                    raise model.Unavailable(
                        f"Another process now makes the vectors, with the model “{stored.state().model}”. "
                        "Give both the same WEBCRAWL_EMBEDDING_MODEL, and start this one again."
                    )
        except vectors.Damaged as error:
            if vectors.path().exists():
                log.warning("The vectors are being made again: %s", error)
        vectors.remove()
        with vectors.opened(may_create=True) as stored:
            stored.create(loaded)
        _have_had_vectors.add(loaded)
        return True


def pages_waiting() -> int:
    """A page that has changed twice counts twice."""
    with suppress(vectors.Damaged), vectors.opened() as stored:
        state = stored.state()
        if stored.is_for(settings.WEBCRAWL_EMBEDDING_MODEL) and consumers.is_subscribed(state.consumer):
            unscanned = 0 if state.scanned_to is None else Page.objects.filter(pk__gt=state.scanned_to).count()
            return unscanned + consumers.backlog(state.consumer).changes
    return Page.objects.count()


def _step(stored: Vectors) -> bool:
    name = stored.state().consumer
    if not consumers.is_subscribed(name):
        # It has missed changes. This comes first, so that a crash in between loses none.
        stored.set_scanned_to(0)
        subscription.end_abandoned()
        consumers.subscribe(name)
    # Changes come first, so that today's pages do not wait for a large site's old ones.
    if changes := consumers.take(name, most=_PAGES_IN_A_STEP):
        done = _embed(stored, list(dict.fromkeys(change.page_id for change in changes)))
        consumers.acknowledge([change for change in changes if change.page_id in done])
        return True
    scanned_to = stored.state().scanned_to
    if scanned_to is None:
        return False
    following = Page.objects.filter(pk__gt=scanned_to).order_by("pk").values_list("pk", flat=True)
    done = _embed(stored, list(following[:_PAGES_IN_A_STEP]))
    last = max(done, default=None)
    stored.replace([gone for gone in stored.pages_between(scanned_to, last) if gone not in done], [], {})
    stored.set_scanned_to(last)
    return True


def _embed(stored: Vectors, page_ids: Sequence[int]) -> list[int]:
    """The first few of these pages. Returns their ids. A passage that has a vector already keeps it."""
    done = []
    pages: list[tuple[Document, list[Passage]]] = []
    by_digest: dict[int, bytes] = {}
    new_texts: dict[int, str] = {}
    for page_id in page_ids:
        done.append(page_id)
        for row in Page.objects.filter(pk=page_id).values(*COLUMNS):
            document = Document(**row)
            pages.append((document, its_passages := passages.of(document)))
            for passage in its_passages:
                if known := stored.known(passage.digest):
                    by_digest[passage.digest] = known
                else:
                    new_texts[passage.digest] = passage.text
        if len(new_texts) >= _PASSAGES_IN_A_STEP:
            break
    if new_texts:
        made = model.load(may_download=True).passages(list(new_texts.values()))
        by_digest.update(zip(new_texts, map(vectors.packed, made), strict=True))
    stored.replace(done, pages, by_digest)
    return done
