"""Telling the consumers of changes, such as the index, which pages to look at again."""

from collections.abc import Iterable

from crawls.models import ChangedPage


def announce(page_ids: Iterable[int]) -> None:
    """Call this in the transaction that writes or deletes these pages."""
    ChangedPage.objects.bulk_create([ChangedPage(page_id=pk) for pk in page_ids])
