"""A worker's sign of life, so that pages can say when there is no worker, or what holds one up."""

import contextlib
import os
import socket
import threading

from django.db import Error, connection
from django.db.models.functions import Now

from crawls.database import after
from crawls.models import Worker

# Set when this worker shuts down.
stopping = threading.Event()
trouble = ""


def start(crawls: bool, indexes: bool) -> None:
    threading.Thread(target=_beat, args=(crawls, indexes)).start()


def _beat(crawls: bool, indexes: bool) -> None:
    name = f"{socket.gethostname()[:100]} {os.getpid()}"
    while not stopping.is_set() and threading.main_thread().is_alive():
        try:
            sign = {"crawls": crawls, "indexes": indexes, "trouble": trouble, "seen_at": Now()}
            if not Worker.objects.filter(name=name).update(**sign):
                Worker.objects.filter(seen_at__lt=after(-3600)).delete()
                Worker.objects.create(name=name, **sign)
        except Error:
            connection.close()
        stopping.wait(Worker.BEAT_SECONDS)
    with contextlib.suppress(Error):
        Worker.objects.filter(name=name).delete()
