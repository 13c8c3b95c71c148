from typing import Any

from django.core.management import BaseCommand
from django.db import connection

from webcrawl.runtime.supervisor import supervise


class Command(BaseCommand):
    help = "Crawl for a server elsewhere. It needs the same DATABASE_URL, CELERY_BROKER_URL and WEBCRAWL_SECRET_KEY."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        connection.close()
        supervise({"crawl": [], "beat": []}, self._announce)

    def _announce(self) -> None:
        # Without a style of its own, Django shows it in red, as an error.
        self.stderr.write("The worker is starting. Ctrl-C stops it.", style_func=str)
