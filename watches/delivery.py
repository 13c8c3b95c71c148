"""Sending the reports that are due. Each channel is noted as soon as it has one, so a retry goes only to the others."""

from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone, translation

from watches import channels
from watches.channels import Channel
from watches.messages import text
from watches.models import Report
from watches.notifier import jobs
from watches.notifier.jobs import Failure

# A sender that has not been heard of for so long has died, and another takes the report.
_CLAIM = timedelta(seconds=jobs.MOST_SECONDS + 15)
_SHORTEST_PAUSE, _LONGEST_PAUSE = timedelta(seconds=5), timedelta(hours=1)


def due() -> QuerySet[Report]:
    is_wanted = Q(is_test=True) | Q(watch__is_paused=False)
    return Report.objects.filter(is_wanted, due_at__lte=timezone.now(), watch__owner__is_active=True)


def send_one() -> bool:
    """False if none is due."""
    # What has failed least goes first, so that dead channels hold up nobody else.
    first = due().order_by("attempts", "due_at").values_list("pk", "attempts", "first_tried_at").first()
    if first is None:
        return False
    pk, attempts, first_tried_at = first
    now = timezone.now()
    claim = {
        "attempts": attempts + 1,
        "due_at": now + _CLAIM,
        "first_tried_at": first_tried_at or now,
        "is_being_sent": True,
    }
    if Report.objects.filter(pk=pk, attempts=attempts).update(**claim):
        for report in Report.objects.filter(pk=pk).select_related("watch__owner"):
            with translation.override(report.watch.language), timezone.override(report.watch.zone):
                _send_or_note_fault(report)
    return True


def _send_or_note_fault(report: Report) -> None:
    """The worker logs the fault, and the report is tried again when its claim runs out."""
    try:
        _send(report)
    except Exception as error:
        failure = Failure(jobs.REFUSED, type(error).__name__)
        Report.objects.filter(pk=report.pk).update(failures=[{"channel": "", **failure._asdict()}])
        raise


def _send(report: Report) -> None:
    message = text.of(report)
    if message is None:
        report.delete()
        return
    still_ours = Report.objects.filter(pk=report.pk, attempts=report.attempts)
    every = channels.of(report.watch)
    failures = []
    if not report.watch.sealed_channels:
        # Its owner reads it on the watch's screen.
        still_ours.update(sent_at=timezone.now())
    elif not every:
        failures.append({"channel": "", **Failure(channels.OTHER_KEY)._asdict()})
    for channel in every:
        if channel.id in report.sent_to:
            continue
        if not still_ours.update(due_at=timezone.now() + _CLAIM):
            return
        if failure := _send_to(channel, message, report.watch.owner.is_superuser):
            failures.append({"channel": channel.label, **failure._asdict()})
        else:
            report.sent_to.append(channel.id)
            Report.objects.filter(pk=report.pk).update(sent_to=report.sent_to, sent_at=timezone.now())
    now = timezone.now()
    # The longer a channel has been down, the longer the pause.
    pause = min(max((now - (report.first_tried_at or now)) / 4, _SHORTEST_PAUSE), _LONGEST_PAUSE)
    is_tried_again = failures and not report.is_test
    still_ours.update(
        is_being_sent=False, failures=failures, size=message.size, due_at=now + pause if is_tried_again else None
    )


def _send_to(channel: Channel, message: text.Message, is_trusted: bool) -> Failure | None:
    service = channels.describe(channel, is_trusted)
    if isinstance(service, Failure):
        return service
    return channels.send(channel, is_trusted, *message.fitted(service))
