"""The processes of a running product. `python -m webcrawl.roles ROLE` is one of them, under the supervisor."""

import os
import signal
import socket
import sys
import threading
import time
import warnings

_GRACE_SECONDS = 8


def web(descriptor: int) -> None:
    import waitress
    from django.conf import settings
    from django.urls import get_resolver

    from webcrawl.wsgi import application

    get_resolver().url_patterns  # noqa: B018 - loads the views before the first visitor has to wait for that
    behind_proxy = {"trusted_proxy": "*", "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
    waitress.serve(
        application,
        sockets=[socket.socket(fileno=descriptor)],
        threads=8,
        ident="Webcrawl",
        max_request_body_size=10 * 1024 * 1024,
        _quiet=True,
        **(behind_proxy if settings.WEBCRAWL_URL else {}),
    )


def celery(role: str) -> None:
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
    if sys.argv[1] == "web":
        web(int(sys.argv[2]))
    else:
        celery(sys.argv[1])
