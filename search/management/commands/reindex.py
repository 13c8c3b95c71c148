import threading
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from crawls import command
from crawls.terminal import plain, progress_bar
from search import indexer
from search.backends.base import Busy, Damaged, DiskFull, Elsewhere, Unreachable
from search.meaning import subscription


class Command(command.Command):
    help = gettext_noop("Rebuild the search index from the stored pages, while searches and crawls go on.")

    def handle(self, *args: Any, **options: Any) -> None:
        never = threading.Event()
        try:
            indexer.claim()
            # After a backup has been restored, the vectors are no more to be trusted than the index.
            subscription.end()
            with progress_bar() as show:
                count = indexer.rebuild(never, lambda done, total: show(_("pages"), done, total))
            indexer.update(never, indexer.is_caught_up)
        except Busy:
            raise CommandError(_("The index is already being rebuilt.")) from None
        except Unreachable as error:
            raise CommandError(plain(error.cause)) from None
        except (Elsewhere, Damaged, DiskFull) as error:
            raise CommandError(str(error)) from None
        self.stdout.write(_("The index is rebuilt, with %s pages.") % f"{count:,}")
