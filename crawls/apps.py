from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class CrawlsConfig(AppConfig):
    name = "crawls"
    verbose_name = _("Crawls")
