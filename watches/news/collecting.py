"""Taking changes as a consumer, for as long as there is a watch."""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Min
from django.utils import timezone

from crawls.changes import consumers
from crawls.database import chunks
from crawls.models import Page
from watches.models import News, Watch

CONSUMER = "watches"


def kept_since() -> datetime:
    """Older news is forgotten. So an older page is no news, or it could be told a second time."""
    return timezone.now() - timedelta(days=settings.WEBCRAWL_KEEP_DAYS)


def note_crawl(site_id: int, crawl_id: int, is_accepted: bool, **_signal: Any) -> None:
    if consumers.is_subscribed(CONSUMER):
        kind = News.Kind.ACCEPTED if is_accepted else News.Kind.ENDED
        News.objects.create(site_id=site_id, kind=kind, subject=crawl_id, at=timezone.now())


def collect() -> None:
    """Note the pages that have been announced so far. A busy crawl cannot keep this from ending."""
    while changes := consumers.take(CONSUMER):
        _note_pages(list({change.page_id for change in changes}))
        consumers.acknowledge(changes)
        if len(changes) < consumers.BATCH_ROWS:
            break


def _note_pages(ids: list[int]) -> None:
    since = Watch.objects.filter(is_paused=False).aggregate(earliest=Min("since"))["earliest"]
    if since is None:
        return
    recent = Page.objects.filter(changed_at__gte=max(since, kept_since()), site__first_crawled_at__isnull=False)
    for chunk in chunks(ids):
        rows = recent.filter(pk__in=chunk).values_list("site", "key", "first_seen", "changed_at")
        news = [
            News(site_id=site_id, subject=key, at=at, kind=News.Kind.NEW if at == first_seen else News.Kind.CHANGED)
            for site_id, key, first_seen, at in rows
        ]
        News.objects.bulk_create(news, ignore_conflicts=True)
