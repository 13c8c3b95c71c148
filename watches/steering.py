"""What can be done to a watch besides editing it, and clearing away what is no longer needed."""

from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from crawls.changes import consumers
from crawls.engine import wake
from watches.models import News, Report, Watch
from watches.news import collecting

TESTS_IN_AN_HOUR = 30
# A report may wait a week for its digest, and needs its news for as long as it is kept itself.
_NEWS_OUTLASTS_REPORTS_BY = timedelta(days=8)
_ROWS_AT_ONCE = 500


def set_paused(watch: Watch, is_paused: bool) -> None:
    if watch.is_paused and not is_paused:
        watch.since = timezone.now()
    watch.is_paused = is_paused
    watch.save(update_fields=["is_paused", "since"])


def test(watch: Watch) -> Report:
    """Queue a test message. Raises ValueError if its owner has asked for too many."""
    now = timezone.now()
    recent = Report.objects.filter(watch__owner=watch.owner, is_test=True, created_at__gt=now - timedelta(hours=1))
    if recent.count() >= TESTS_IN_AN_HOUR:
        raise ValueError(_("You can send %d tests in an hour. Try again later.") % TESTS_IN_AN_HOUR)
    report = watch.reports.create(is_test=True, due_at=now)
    wake.send("watches.send")
    return report


def try_again_now(watch: Watch) -> None:
    watch.reports.filter(due_at__isnull=False, attempts__gt=0, is_being_sent=False).update(due_at=timezone.now())


def tidy() -> None:
    kept_since = collecting.kept_since()
    old_reports = Report.objects.filter(created_at__lt=kept_since, attempts__gt=0)
    old_news = News.objects.filter(at__lt=kept_since - _NEWS_OUTLASTS_REPORTS_BY)
    for rows in (old_reports, old_news):
        if ids := list(rows.values_list("pk", flat=True)[:_ROWS_AT_ONCE]):
            rows.filter(pk__in=ids).delete()
    if not Watch.objects.exists() and consumers.is_subscribed(collecting.CONSUMER):
        consumers.retire(collecting.CONSUMER)
    # Also for a watch that was made just as the last one went.
    if Watch.objects.exists():
        consumers.subscribe(collecting.CONSUMER)
