from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class CrawlsConfig(AppConfig):
    name = "crawls"
    verbose_name = _("Crawls")

    def ready(self) -> None:
        # Django loads this file before the settings and the apps are ready.
        from crawls import hooks

        # A misspelt hook stops start-up, rather than every crawl.
        hooks.load()
