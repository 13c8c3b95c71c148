from typing import Any
from uuid import uuid4

from django.db import models
from django.utils.translation import gettext_lazy as _


class Portal(models.Model):
    """The one row that says how the search looks to visitors. With a `name`, it shows no trace of crawling."""

    name = models.CharField(_("name"), max_length=60, blank=True)
    # As #rrggbb.
    colour = models.CharField(max_length=7, blank=True)
    language = models.CharField(max_length=10, blank=True)
    # Each has a "text" and a "url".
    footer_links = models.JSONField(default=list)
    suggested_searches = models.JSONField(default=list)
    # The websites whose pages may search every public site.
    origins = models.JSONField(default=list)
    keeps_log = models.BooleanField(default=True)
    # It is new after each edit of the portal or of what is tuned, which tells every process to read those again.
    edition = models.UUIDField(default=uuid4)
    logo_type = models.CharField(max_length=20, blank=True)
    logo = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return self.name or "Webcrawl"

    @classmethod
    def read(cls) -> "Portal":
        """Without its logo. It writes nothing, so it works on a full disk."""
        return cls.objects.defer("logo").filter(pk=1).first() or cls(pk=1, edition=None)  # type: ignore[misc]

    @classmethod
    def note_edit(cls, **_signal: Any) -> None:
        if not cls.objects.filter(pk=1).update(edition=uuid4()):
            cls.objects.get_or_create(pk=1)
