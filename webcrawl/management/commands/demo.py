import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from crawls import control
from crawls.engine import wake
from crawls.models import Site
from crawls.sites import audiences, removal, saving
from crawls.sites.edits import Edit
from webcrawl.management.commands import serve

_FOLDER = Path(__file__).parents[2] / "demo"
_NAME = "Demo: 青溪 town library"


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        """The crawl's page shows the requests."""


class Command(serve.Command):
    help = gettext_noop("Serve a small bundled site on this machine, crawl it, and leave the product running.")

    def announce(self) -> None:
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=str(_FOLDER)))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        # The last demo had another port, so its links are dead.
        for earlier in Site.objects.live().filter(name=_NAME):
            removal.delete_site(earlier)
        start = f"http://127.0.0.1:{server.server_port}/"
        edit = Edit(name=_NAME, start_urls=[start], audience=audiences.EVERYONE, options={"depth": None})
        site = saving.apply(None, edit, None).site
        crawl, _is_new = control.start(site)
        wake.crawl(crawl.pk)
        super().announce()
        self.stdout.write(_("The demo site is being crawled. Search for 图书馆, 绿茶 or opening hours."))
        self.stdout.flush()
