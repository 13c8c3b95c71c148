from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class WatchesConfig(AppConfig):
    name = "watches"
    verbose_name = _("Watches")

    def ready(self) -> None:
        # Both have models, which cannot be imported earlier.
        from crawls.changes import consumers
        from watches.news import collecting

        consumers.decided.connect(collecting.note_crawl)
