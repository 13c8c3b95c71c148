"""The processes of a running product. `python -m webcrawl.runtime.roles ROLE` is one of them, under the supervisor."""

import os
import signal
import socket
import sys
import threading
import time
import warnings

_GRACE_SECONDS = 8


def web(descriptor: int) -> None:
    # Imported here for start-up time: each role loads only what it runs.
    from django.urls import get_resolver

    from webcrawl.wsgi import application

    # That sets Django up, which the server's modules need.
    # isort: split
    from search.meaning import asking
    from webcrawl.runtime.web_server import Server

    get_resolver().url_patterns  # noqa: B018 - loads the views before the first visitor has to wait for that
    threading.Thread(target=asking.warm_up, daemon=True).start()
    Server(application, socket.socket(fileno=descriptor)).run()


def embed() -> None:
    # Imported here for start-up time: each role loads only what it runs.
    import django

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webcrawl.settings")
    django.setup()
    from search.meaning import background

    # Any step can be cut off, so a signal may simply end the process.
    background.run(threading.Event())


def celery(role: str) -> None:
    # Imported here for start-up time: each role loads only what it runs.
    from webcrawl.celery import app

    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    if role == "beat":
        app.start(["--quiet", "beat"])
    else:
        name = f"{role}-{os.getpid()}@%h"
        app.start(["--quiet", "worker", "-Q", role, "-n", name, "--without-mingle", "--without-gossip"])


def _end_with_parent() -> None:
    """The supervisor holds the other end of standard input, so this returns even if it is killed."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    role, *descriptors = sys.argv[1:]
    if role == "web":
        web(int(descriptors[0]))
    elif role == "embed":
        embed()
    else:
        celery(role)
