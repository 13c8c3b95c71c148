import threading
from typing import Any

from django.core.management import BaseCommand, CommandError
from filelock import Timeout

from crawls.models import ChangedPage
from crawls.terminal import progress_bar
from search import indexer
from search.backends.tantivy import store


class Command(BaseCommand):
    help = "Rebuild the search index from the stored pages, while searches and crawls go on."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        indexer.claim()
        never = threading.Event()
        try:
            with progress_bar() as show:
                count = indexer.rebuild(never, lambda done, total: show("pages", done, total))
            indexer.update(never, lambda: not ChangedPage.objects.filter(applied=False).exists())
        except Timeout:
            raise CommandError("The index is already being rebuilt.") from None
        except (store.Elsewhere, store.Damaged, store.DiskFull) as error:
            raise CommandError(str(error)) from None
        self.stdout.write(f"The index is rebuilt, with {count:,} pages.")
