"""Celery's side of watches. The tasks can be lost or doubled without harm."""

from celery import shared_task
from django.conf import settings

from crawls.changes import consumers
from crawls.engine import wake
from crawls.engine.heartbeat import stopping
from crawls.tasks import run_alone
from watches import delivery, steering
from watches.news import collecting, rounds

_MOST_SENDERS = 3


@shared_task(name="watches.sweep")
def sweep() -> None:
    def match() -> None:
        steering.tidy()
        if consumers.is_subscribed(collecting.CONSUMER):
            collecting.collect()
            rounds.run_due()

    def wake_senders() -> None:
        if delivery.due().exists():
            wake.send("watches.send")

    try:
        run_alone("watches", match)
    finally:
        run_alone(object(), wake_senders)


@shared_task(name="watches.send")
def send() -> None:
    def work() -> bool:
        while not stopping.is_set() and delivery.send_one():
            pass
        return True

    # Each sweep adds a sender while some are busy, so that a slow channel holds up no other. The index keeps threads.
    senders = min(_MOST_SENDERS, settings.WEBCRAWL_CRAWLS_PER_WORKER // 2)
    any(run_alone(("sender", number), work) for number in range(senders))
