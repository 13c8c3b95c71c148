"""What staff have tuned. A page is named by its key, so it keeps its pin or stays hidden when it is stored anew."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from crawls.models import Site


class Synonyms(models.Model):
    """Words that mean the same."""

    words = models.JSONField()

    def __str__(self) -> str:
        return ", ".join(self.words)


class Pin(models.Model):
    query = models.CharField(max_length=200)
    site = models.ForeignKey(Site, models.CASCADE, related_name="pins")
    page_key = models.BigIntegerField()
    url = models.TextField()

    def __str__(self) -> str:
        return f"{self.query} → {self.url}"


class HiddenPage(models.Model):
    """The index leaves it out."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="hidden_pages")
    page_key = models.BigIntegerField()
    url = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "page_key"], name="one_hidden_page")]

    def __str__(self) -> str:
        return self.url

    @classmethod
    def has_each_page(cls) -> models.Exists:
        """For a query of pages."""
        return models.Exists(cls.objects.filter(site=models.OuterRef("site"), page_key=models.OuterRef("key")))


class SiteWeight(models.Model):
    """What the scores of a site's pages are multiplied by."""

    site = models.OneToOneField(Site, models.CASCADE, related_name="weight")
    weight = models.FloatField()

    def __str__(self) -> str:
        return f"{self.site} × {self.weight:g}"


class Collection(models.Model):
    name = models.CharField(_("name"), max_length=50, unique=True)
    sites = models.ManyToManyField(Site, related_name="collections", verbose_name=_("sites"))
    # Tabs stand in this order, and then in that of their ids.
    position = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return self.name
