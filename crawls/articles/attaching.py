"""Hanging each of a site's documents on the page whose article links to it, or on the archive that holds it."""

from datetime import date
from functools import partial
from typing import NamedTuple

from django.db.models.functions import Left

from crawls.changes import consumers
from crawls.database import atomically, by_key, chunks
from crawls.models import Page, Site, Visit
from crawls.options import Options
from crawls.web import file_types, urls
from crawls.web.markup import metadata
from crawls.web.outcomes import Outcome

_DOCUMENT_TYPES = [each.media_type for each in file_types.DOCUMENTS]
_MOST_REDIRECTS = 3


class _Parent(NamedTuple):
    """Of several pages that link to one document, the least of these counts: the earliest article."""

    is_listing: bool
    published: date
    key: int


def hang_documents(site: Site) -> None:
    documents = site.pages.filter(media_type__in=_DOCUMENT_TYPES)
    if not documents.exists():
        return
    if documents.filter(media_type=file_types.ZIP).exists():
        documents |= site.pages.filter(url__contains=urls.IN_ARCHIVE)
    ignored = Options.load(site.saved_options).ignored_params
    parents = _parents_by_document(site, ignored)
    with_text = documents.annotate(top=Left("puredata", metadata.CHARS_WITH_A_DATE + 100))
    changes = []
    for row in by_key(with_text, "id", "key", "url", "media_type", "parent_key", "published", "top"):
        archive_key = urls.request_key(urls.archive_of(row["url"]), ignored) if urls.member_of(row["url"]) else None
        parent = parents.get(archive_key or row["key"])
        inherited = parent.published if parent and parent.published != date.max else None
        own_date = row["published"] if row["media_type"] == "text/html" else metadata.written_date(row["top"])
        wanted = (archive_key or (parent.key if parent else None), own_date or inherited)
        if wanted != (row["parent_key"], row["published"]):
            changes.append((row["id"], *wanted))
    for chunk in chunks(changes, 50):
        atomically(partial(_store, site, list(chunk)))


def _store(site: Site, changes: list[tuple[int, int | None, date | None]]) -> None:
    Site.objects.only("pk").lock(site.pk)
    for page_id, parent_key, published in changes:
        Page.objects.filter(pk=page_id).update(parent_key=parent_key, published=published)
    consumers.announce(page_id for page_id, _parent_key, _published in changes)


def _parents_by_document(site: Site, ignored: frozenset[str]) -> dict[int, _Parent]:
    """By the documents' keys."""
    parents: dict[int, _Parent] = {}

    def offer(key: int, parent: _Parent) -> None:
        parents[key] = min(parent, parents.get(key, parent))

    for row in by_key(Page.objects.filter(site=site), "key", "listing", "published", "attachments", step=1000):
        for url in row["attachments"]:
            offer(urls.request_key(url, ignored), _Parent(row["listing"], row["published"] or date.max, row["key"]))
    # A download link often only redirects to the file.
    crawls = list(site.crawls.filter(pruning="").values_list("pk", flat=True))
    redirects = Visit.objects.filter(crawl__in=crawls, outcome=Outcome.REDIRECTED, target__isnull=False)
    keys = list(parents)
    for _ in range(_MOST_REDIRECTS):
        targets = {}
        for chunk in chunks(keys):
            # Where the newest crawl was led counts.
            targets.update(dict(redirects.filter(key__in=chunk).order_by("crawl").values_list("key", "target")))
        for key, target in targets.items():
            offer(target or 0, parents[key])
        keys = [target or 0 for target in targets.values()]
    return parents
