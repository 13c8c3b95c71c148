from typing import Any

from django.db import connection
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from crawls import command
from webcrawl.runtime.supervisor import supervise


class Command(command.Command):
    help = gettext_noop(
        "Crawl for a server elsewhere. It needs the same DATABASE_URL, CELERY_BROKER_URL and WEBCRAWL_SECRET_KEY."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        connection.close()
        supervise({"crawl": [], "beat": []}, self._announce)

    def _announce(self) -> None:
        # Without a style of its own, Django shows it in red, as an error.
        self.stderr.write(_("The worker is starting. Ctrl-C stops it."), style_func=str)
