import os
import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from crawls import command, control
from crawls.models import Crawl
from crawls.terminal import plain
from crawls.wording import details
from search import indexer
from search.backends.base import Elsewhere, Unreachable
from search.meaning import model, subscription
from webcrawl import accounts
from webcrawl.runtime.supervisor import supervise


class Command(command.Command):
    help = gettext_noop("Start the web server, a crawl worker, the index worker and the clock. Ctrl-C stops them all.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help=_("0.0.0.0 lets other machines in (default: %(default)s)")
        )
        parser.add_argument("--port", default=8000, type=int, help=_("0 takes any free one (default: %(default)s)"))

    def handle(self, *args: Any, **options: Any) -> None:
        host, port = options["host"].strip("[]"), options["port"]
        listener = _listen(host, port)
        everywhere = host in ("0.0.0.0", "::")
        name = "localhost" if everywhere else _as_in_url(host)
        os.environ.setdefault("WEBCRAWL_ALLOWED_HOSTS", "*" if everywhere else name)
        accounts.remember_address(f"http://{name}:{listener.getsockname()[1]}")
        try:
            indexer.claim_unless_shared()
        except Unreachable as error:
            raise CommandError(plain(error.cause)) from None
        except Elsewhere as error:
            raise CommandError(str(error)) from None
        for crawl in Crawl.objects.filter(state=Crawl.State.RUNNING):
            control.look_again(crawl)
        roles = {"web": [listener.fileno()], "crawl": [], "index": [], "beat": []}
        if model.is_set():
            roles["embed"] = []
        if not model.is_set() or settings.WEBCRAWL_SEARCH_URL:
            # Else the changes that nothing takes would pile up.
            subscription.end_abandoned()
        supervise(roles, self.announce)

    def announce(self) -> None:
        self.stdout.write(_("Webcrawl is at %s/  (Ctrl-C stops it)") % accounts.address())
        admin = accounts.first_admin()
        if not admin.has_usable_password():
            said = _("Sign in as “%(name)s” with this one-time link: %(link)s")
            self.stdout.write(said % {"name": admin.username, "link": accounts.link_for(admin)})
        self.stdout.flush()
        connection.close()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        said = _("Cannot listen on %(address)s (%(error)s). Try another --port or --host.")
        raise CommandError(
            said % {"address": f"{host}:{port}", "error": details.worded("detail", str(error))}
        ) from None


def _as_in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
