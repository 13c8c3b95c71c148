from contextlib import suppress
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from filelock import Timeout

from crawls import command
from crawls.command import spoken
from crawls.terminal import progress_bar
from search.backends.base import Elsewhere
from search.meaning import model


class Command(command.Command):
    help = gettext_noop(
        "Make the vectors that search by meaning still lacks. A running server does this in the background."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        if not model.is_set():
            raise CommandError(_("Set WEBCRAWL_EMBEDDING_MODEL to a model on the Hugging Face hub, or to a folder."))
        try:
            model.check_extra()
            pages, passages = _catch_up()
        except (model.Unavailable, Elsewhere) as error:
            raise CommandError(spoken(error)) from None
        said = _("The vectors are complete, with %(passages)s passages of %(pages)s pages.")
        self.stdout.write(said % {"passages": f"{passages:,}", "pages": f"{pages:,}"})


def _catch_up() -> tuple[int, int]:
    """Returns how many pages and passages then have vectors."""
    # Here, because they need the extra.
    from search.meaning import embedding, vectors

    model.load(may_download=True)
    vectors.ask_for_check()
    most_waiting = 0
    has_work = True
    with progress_bar() as show:
        while has_work:
            waiting = embedding.pages_waiting()
            most_waiting = max(most_waiting, waiting)
            show(_("pages"), most_waiting - waiting, most_waiting)
            # The server is doing a step, and the two take turns.
            with suppress(Timeout):
                has_work = embedding.embed_some()
    with vectors.opened() as stored:
        return stored.counts()
