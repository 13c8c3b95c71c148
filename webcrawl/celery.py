"""The Celery app. Messages are only wake-up calls, so none is acknowledged late and none has a result."""

import os
from typing import Any

from celery import Celery, signals
from django.conf import settings
from kombu.entity import Queue

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webcrawl.settings")
# Django's checks load every view, which a worker has no use for.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

TICK_SECONDS = 2

app = Celery("webcrawl", include=["crawls.tasks", "search.tasks", "watches.tasks"])
app.conf.update(
    broker_url=settings.CELERY_BROKER_URL,
    broker_transport_options={"max_retries": 0, "socket_connect_timeout": 3, "socket_timeout": 10},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
    task_ignore_result=True,
    task_queues=[Queue("crawl", routing_key="crawl"), Queue("index", routing_key="index")],
    task_default_queue="crawl",
    # To the queue itself, so that a broker that has lost its bindings still delivers.
    task_routes={
        "crawls.*": {"queue": "crawl", "exchange": ""},
        "search.*": {"queue": "index", "exchange": ""},
        "watches.*": {"queue": "index", "exchange": ""},
    },
    worker_pool="threads",
    worker_concurrency=settings.WEBCRAWL_CRAWLS_PER_WORKER,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        task: {"task": task, "schedule": TICK_SECONDS, "options": {"expires": 5 * TICK_SECONDS}}
        for task in ("crawls.sweep", "search.update_index", "watches.sweep")
    },
)
if not settings.CELERY_BROKER_URL:
    _folder = str(settings.WEBCRAWL_DATA_DIR / "broker")
    os.makedirs(_folder, exist_ok=True)
    app.conf.update(
        broker_url="filesystem://localhost",
        broker_transport="webcrawl.runtime.broker:Transport",
        broker_transport_options={
            "polling_interval": 0.1,
            "data_folder_in": _folder,
            "data_folder_out": _folder,
            "control_folder": _folder,
        },
    )


def _on_ready(**kwargs: Any) -> None:
    # Imported here because it has models, and Celery loads this module before it sets Django up.
    from crawls.engine import heartbeat

    queues = app.amqp.queues.consume_from
    heartbeat.start(crawls="crawl" in queues, indexes="index" in queues)


def _on_shutdown(**kwargs: Any) -> None:
    # Imported here because it has models, and Celery loads this module before it sets Django up.
    from crawls.engine import heartbeat

    heartbeat.stopping.set()


signals.worker_ready.connect(_on_ready)
signals.worker_shutting_down.connect(_on_shutdown)
