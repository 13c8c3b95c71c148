import threading
from typing import Any

from django.core.management import BaseCommand, CommandError

from crawls.terminal import progress_bar
from search import indexer
from search.backends.base import Busy, Damaged, DiskFull, Elsewhere
from search.meaning import subscription


class Command(BaseCommand):
    help = "Rebuild the search index from the stored pages, while searches and crawls go on."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        indexer.claim()
        # After a backup has been restored, the vectors are no more to be trusted than the index.
        subscription.end()
        never = threading.Event()
        try:
            with progress_bar() as show:
                count = indexer.rebuild(never, lambda done, total: show("pages", done, total))
            indexer.update(never, indexer.is_caught_up)
        except Busy:
            raise CommandError("The index is already being rebuilt.") from None
        except (Elsewhere, Damaged, DiskFull) as error:
            raise CommandError(str(error)) from None
        self.stdout.write(f"The index is rebuilt, with {count:,} pages.")
