from django.apps import AppConfig
from django.db.models.signals import m2m_changed, post_delete, post_save
from django.utils.translation import gettext_lazy as _


class SearchConfig(AppConfig):
    name = "search"
    verbose_name = _("Search")

    def ready(self) -> None:
        # Models cannot be imported earlier.
        from search import models

        for model in (models.Synonyms, models.Pin, models.SiteWeight, models.Collection):
            for signal in (post_save, post_delete):
                signal.connect(models.Portal.note_edit, sender=model)
        m2m_changed.connect(models.Portal.note_edit, sender=models.Collection.sites.through)
